import fs from 'node:fs'
import path from 'node:path'
import type { Install } from './install.js'

/** What worker/imports.py makes a Python module of: a file on this machine, its text, or another module. */
export interface Source {
  isPackage: boolean
  file?: string
  text?: string
  redirect?: string
}

/** By import name. Null for a name that is known not to exist. */
export type Sources = Map<string, Source | null>

/** Where a module's imports come from. */
export interface Library {
  install: Install
  /** The user's folders of `ansible.module_utils`. */
  folders(): string[]
  collectionFolder(collection: string): string | undefined
  /** Where `meta/runtime.yml` sends `namespace.collection.name` of module_utils. */
  redirectOf(name: string): string | undefined
}

const EMPTY: Source = { isPackage: true, text: '' }
const SENT = /^(ansible(\.module_utils(\.\w+)*)?|ansible_collections(\.\w+)*)$/

/** Ansible imports these by computed names. */
const ALWAYS = [
  'basic',
  '_internal._ansiballz._loader',
  '_internal._json._profiles._module_legacy_c2m',
  '_internal._json._profiles._module_legacy_m2c',
  '_internal._json._profiles._tagless',
].map(name => `ansible.module_utils.${name}`)

/** The name that a module's file is imported by, which its relative imports start from. */
export function importNameOf(file: string, { folder }: Install): string {
  const inCollection = /.*\/(ansible_collections\/\w+\/\w+\/plugins\/.*)\.py$/.exec(file)?.[1]
  const parent = path.dirname(file) === path.join(folder, 'modules') ? 'ansible.modules' : 'ansible.legacy'
  return inCollection?.replaceAll('/', '.') ?? `${parent}.${path.parse(file).name}`
}

export function findSource(name: string, library: Library): Source | null {
  if (!SENT.test(name)) return null
  const { install } = library
  if (name === 'ansible') return { ...EMPTY, text: `__version__ = ${JSON.stringify(install.version)}` }
  const [top, ...parts] = name.split('.')
  if (parts.length < (top === 'ansible' ? 2 : 3)) return EMPTY
  const redirected = (qualified: string): Source | undefined => {
    const target = library.redirectOf(qualified)
    const redirect = target?.replace(
      /^(?!ansible_collections\.)(\w+\.\w+)\./,
      'ansible_collections.$1.plugins.module_utils.',
    )
    return redirect ? { isPackage: true, redirect } : undefined
  }
  if (top === 'ansible') {
    const inner = parts.slice(1)
    const own = path.join(install.folder, 'module_utils')
    const found = sourceIn([...library.folders(), own], inner)
    // Reading ansible-core's table is dear, and a name within one of its own packages has not moved.
    const mayHaveMoved = inner.length === 1 || !sourceIn([own], inner.slice(0, 1))
    return found ?? (mayHaveMoved ? (redirected(`ansible.builtin.${inner.join('.')}`) ?? null) : null)
  }
  const collection = parts.slice(0, 2).join('.')
  const folder = library.collectionFolder(collection)
  if (!folder) return null
  if (parts.length < 5) return EMPTY
  const moved = parts[3] === 'module_utils' ? redirected(`${collection}.${parts.slice(4).join('.')}`) : undefined
  return moved ?? sourceIn([folder], parts.slice(2)) ?? null
}

function sourceIn(folders: string[], parts: string[]): Source | undefined {
  const bases = folders.map(folder => path.join(folder, ...parts))
  const file = bases.flatMap(base => [path.join(base, '__init__.py'), `${base}.py`]).find(each => fs.existsSync(each))
  if (file) return { isPackage: file.endsWith('/__init__.py'), file }
  return bases.some(base => fs.existsSync(base)) ? EMPTY : undefined
}

/** A module and all that it may import, sent ahead to save round trips. The worker asks for any that this misses. */
export function sourcesOf(file: string, library: Library): Sources {
  const entry = importNameOf(file, library.install)
  const sources: Sources = new Map()
  const add = (name: string, source: Source | null): void => {
    sources.set(name, source)
    if (source?.redirect) visit(source.redirect)
    if (!source?.file) return
    const own = source.isPackage ? name : parentOf(name)
    for (const imported of importsIn(fs.readFileSync(source.file, 'latin1'), own)) visit(imported)
  }
  const visit = (name: string): void => {
    if (sources.has(name) || !SENT.test(name)) return
    const parent = parentOf(name)
    visit(parent)
    // A parent's own imports may have led here. A name within a plain module is only an attribute.
    if (!sources.has(name) && (!parent || sources.get(parent)?.isPackage)) add(name, findSource(name, library))
  }
  add(entry, { isPackage: false, file })
  ALWAYS.forEach(visit)
  return sources
}

const parentOf = (name: string): string => name.slice(0, Math.max(name.lastIndexOf('.'), 0))

const IMPORT = /^[ \t]*(?:from[ \t]+(\.*)[ \t]*([\w.]*)[ \t]+)?import\b[ \t]*(\((?:#.*$|[^)#])*\)|(?:.*\\\r?\n)*.*)/gm

/** The modules that Python text may import. `from a import b` gives both `a` and `a.b`. */
export function* importsIn(text: string, ownPackage: string): Generator<string> {
  for (const [, dots, from, list = ''] of text.matchAll(IMPORT)) {
    const names = list
      .replace(/#.*/g, '')
      .split(',')
      .flatMap(item => /[\w.]+/.exec(item)?.[0] ?? [])
    const above = dots ? ownPackage.split('.').slice(0, 1 - dots.length || undefined) : []
    const base = [...above, ...(from ? [from] : [])].join('.')
    if (base) yield base
    for (const name of names) yield base ? `${base}.${name}` : name
  }
}
