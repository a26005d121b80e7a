import fs from 'node:fs'
import path from 'node:path'
import type { Cluster } from '../../kube/cluster.js'
import type { JsonObject } from '../../values/json.js'
import { isInCrdsFolder, type Chart } from './chart.js'
import { isSettings, type ChartContent } from './content.js'
import type { Document } from './documents.js'
import { OfflineRenderer } from './offline.js'

/**
 * The contents of the crds folders, which no revision records. Helm says which subcharts are enabled. It gets the chart
 * without its templates, which may refuse to render until these very CRDs are there.
 */
export async function crdsOf(
  { helm, scratch }: Pick<Chart, 'helm' | 'scratch'>,
  cluster: Cluster,
  content: ChartContent,
  values: JsonObject,
): Promise<Document[]> {
  const isCrdFile = (name: string): boolean => isInCrdsFolder(`chart/${name}`)
  if (!content.some(([name]) => isCrdFile(name))) return []
  const folder = fs.mkdtempSync(path.join(scratch, 'crds-'))
  for (const [name, data] of content) {
    if (!(isCrdFile(name) || isSettings(name)) || name.split('/').includes('..')) continue
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true })
    fs.writeFileSync(path.join(folder, name), data)
  }
  const renderer = new OfflineRenderer(helm, cluster, ['template', '--include-crds', 'crds', folder], values)
  return (await renderer.render({ apis: 'built-in' })) ?? []
}
