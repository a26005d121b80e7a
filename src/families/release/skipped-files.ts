import path from 'node:path'
import escapeRegExp from 'lodash/escapeRegExp.js'
import { nameOf } from '../../kube/object/resource.js'
import type { Files } from '../../machine/files/files.js'
import { InputError } from '../../values/input-error.js'
import { identityOf, kindOf, titleOf, type Document } from '../chart/documents.js'
import { entriesOf, isVisible } from '../chart/folder.js'
import { standing, type History } from './history.js'
import type { Rendering } from './rendering.js'

/** The names that each engine which reads a folder is sure to render. */
const RENDERED: Record<string, RegExp | undefined> = {
  plain: /\.(ya?ml|json)$/i,
  jinja: /\.(ya?ml|json|j2)$/i,
  helm: /^(charts\/[^/_][^/]*\/)*(templates|crds)\/.*\.(ya?ml|json|tpl)$/i,
}
const PROSE = /\.(md|rst|adoc)$/i
const MACROS = /\{\{-?\s*define\s|\{%-?\s*macro\s/
/** No manifest is larger than what the API server takes. */
const MAX_BYTES = 4 * 2 ** 20

export interface SourceFolder {
  files: Files
  engine: string
  src: string
  namespace: string
}

/** An object leaves a release when its manifest is removed, and not when its file is only skipped. */
export function refuseSkipped(source: SourceFolder, history: History, next: Rendering): void {
  const { files, engine, namespace } = source
  const rendered = RENDERED[engine]
  const folder = rendered && localFolder(source)
  if (!rendered || !folder) return
  const wanted = new Set([...next.objects, ...next.hooks, ...next.crds].map(each => identityOf(each, namespace)))
  const leaving = standing(history)
    .flatMap(({ contents }) => [...contents.objects, ...contents.hooks])
    .filter(each => !wanted.has(identityOf(each, namespace)))
  if (leaving.length === 0) return

  const [entries, isChart] = [entriesOf(files, folder), engine === 'helm']
  const isTaken = (name: string): boolean => rendered.test(name) && isVisible(name)
  const taken = entries.files.filter(isTaken)
  const templates = engine === 'plain' ? [] : taken.map(name => files.load(path.join(folder, name)).bytes)
  for (const name of [...entries.files, ...entries.links].filter(each => !isTaken(each))) {
    const file = path.join(folder, name)
    const stats = files.stat(file)
    const quoted = ['"', "'"].map(quote => path.basename(name) + quote)
    const isIncluded = templates.some(bytes => quoted.some(each => bytes.includes(each)))
    if (isIncluded || (stats && (!stats.isFile() || stats.size > MAX_BYTES))) continue
    const text = stats && files.read(file).toString()
    const lost = leaving.find(document => holds({ name, text }, document, { taken, isChart }))
    if (!lost) continue
    throw new InputError(
      `${file} is skipped ${stats ? 'for its name' : 'as a link to nothing'}, but ${titleOf(lost)} of the release ` +
        `came from ${lost.source} and seems to be in it. Give the file a name that the ${engine} engine reads; or, to ` +
        'drop the object, move the file out of the folder.',
    )
  }
}

function localFolder({ files, src }: SourceFolder): string | undefined {
  try {
    const found = files.find(src)
    return files.isFolder(found) ? found : undefined
  } catch (error) {
    // A chart from a repository.
    if (error instanceof InputError) return undefined
    throw error
  }
}

const stemOf = (name: string): string => /[^_.#][^.~#]*/.exec(path.basename(name))?.[0] ?? ''

/** A skipped file may be a template or a vault, so it is searched and not parsed. A dangling link has no text. */
function holds(
  { name, text }: { name: string; text: string | undefined },
  document: Document,
  { taken, isChart }: { taken: string[]; isChart: boolean },
): boolean {
  // A chart's sources start with its name.
  const source = isChart ? document.source.replace(/^[^/]*\//, '') : document.source
  const subchart = isChart ? /^charts\/([^/]+)/.exec(source)?.[1] : undefined
  if (subchart && !new RegExp(`^charts/[_.]*${escapeRegExp(subchart)}[^/]*/`).test(name)) return false
  const isGone = !taken.includes(source)
  const isRenamed = isGone && stemOf(name) === stemOf(source)
  if (text === undefined) return isGone && (isRenamed || source.startsWith(`${name}/`))
  if (text.startsWith('$ANSIBLE_VAULT')) return isRenamed

  const says = (key: string, value: string): boolean => new RegExp(`\\b${key}["']?\\s*:\\s*["']?${value}`).test(text)
  const word = (value: string): string => `${escapeRegExp(value)}(?![\\w.-])`
  if (MACROS.test(text) || !says('kind', word(kindOf(document)))) return false
  if (isRenamed) return true
  const isBackup = taken.some(other => name.startsWith(other))
  if (isBackup || PROSE.test(name)) return false
  if (isGone) return says('name', `(${word(nameOf(document.object))}|[\\w.-]*\\{\\{)`)
  // Its file is still read, so values may have turned it off. But it may also have moved to a file of its own.
  return !isChart && isVisible(name) && says('name', word(nameOf(document.object)))
}
