import fs from 'node:fs'
import path from 'node:path'
import type { Files } from './files.js'
import { walkTree } from './tree.js'

/** The files in which a kustomization or a chart names others, which may lie outside its folder. */
const INDEX = /^(kustomization(\.ya?ml)?|(Chart|requirements)\.yaml)$/i
const OUTSIDE = /\.\.(\/[^\s'",\]}]*)?/g

/** Where another program can read a chart or a kustomization: in its place, or in a copy if earlier tasks would alter it. */
export function pathForProgram(files: Files, name: string): string {
  const { forecast } = files
  if (!forecast || forecast.isEmpty) return name
  const stats = files.stat(name)
  if (!stats?.isDirectory()) return files.isForecast(name) ? files.stored(name) : name

  const tops = new Set([files.realPath(name)])
  const inputs = new Map<string, fs.Stats>()
  for (const top of tops) {
    const topStats = files.stat(top)
    if (!topStats) continue
    const below = topStats.isDirectory() ? walkTree(files, top, true) : []
    for (const { relative, stats: each } of [{ relative: '', stats: topStats }, ...below]) {
      if (/(^|\/)\.git\//.test(relative)) continue
      const file = path.join(top, relative)
      inputs.set(file, each)
      if (!each.isFile() || !INDEX.test(path.basename(file))) continue
      for (const [reference] of files.read(file).toString().matchAll(OUTSIDE))
        tops.add(path.resolve(path.dirname(file), reference))
    }
  }
  const isAltered = [...tops].some(top => forecast.touches(top)) || [...inputs.keys()].some(f => files.isForecast(f))
  if (!isAltered) return name

  // Each keeps its whole path, so that relative references still work.
  const root = forecast.newFolder()
  for (const [file, each] of inputs) {
    const copy = path.join(root, file)
    fs.mkdirSync(each.isDirectory() ? copy : path.dirname(copy), { recursive: true })
    if (each.isSymbolicLink()) fs.symlinkSync(files.linkTarget(file) ?? '', copy)
    else if (each.isFile() && files.allows(file, fs.constants.R_OK)) fs.copyFileSync(files.stored(file), copy)
  }
  return path.join(root, files.realPath(name))
}
