import fs from 'node:fs'
import path from 'node:path'
import { makeFolders } from '../../machine/files/tree.js'
import type { ModuleContext, ModuleResult } from '../../module/define.js'
import { readManifest, type Document } from '../chart/documents.js'
import { objectDiffs } from './diff.js'

/** Copies the files that helm wrote from `from` to `to`, if they differ. Other files in `to` are left alone. */
export async function copyRendered(
  from: string,
  to: string,
  { files, diffMode }: ModuleContext,
): Promise<ModuleResult> {
  const lines: string[] = []
  let changed = false
  const copy = async (source: string, target: string): Promise<void> => {
    if (fs.statSync(source).isDirectory()) {
      makeFolders(files, target)
      for (const name of files.list(source)) await copy(path.join(source, name), path.join(target, name))
      return
    }
    const [old, content] = [files.stat(target) && files.readSource(target), fs.readFileSync(source)]
    if (old?.equals(content)) return
    changed = true
    if (diffMode) lines.push(`@@ ${target}`, ...objectDiffs(objectsIn(old), objectsIn(content)))
    await files.replace(target, content)
  }
  if (files.stat(from)) await copy(from, files.resolve(to))
  return { changed, diff: changed ? { prepared: lines.join('\n') } : undefined }
}

/** A file that was edited into something else is shown as new. */
function objectsIn(content: Buffer | undefined): Document[] {
  try {
    return readManifest(content?.toString() ?? '')
  } catch {
    return []
  }
}
