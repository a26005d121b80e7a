import path from 'node:path'
import type { Files } from '../../../machine/files/files.js'
import { formatLocation } from '../../../values/input-error.js'
import { BUILT_IN } from './built-in-types.js'
import { readYamlNode, type YamlNode } from './yaml-node.js'

const MERGED = [
  'inputs',
  'node_types',
  'relationships',
  'data_types',
  'node_templates',
  'groups',
  'policies',
  'outputs',
  'capabilities',
] as const
/** These are for Cloudify's manager or console, and no install depends on them. */
const UNUSED = `description metadata dsl_definitions plugins workflows policy_types policy_triggers labels
  blueprint_labels resource_tags deployment_settings upload_resources`.split(/\s+/)
const VERSION = 'tosca_definitions_version'

/** Cloudify's own types and those of its plugins, however a blueprint points at them. */
const BUILT_IN_IMPORT =
  /^plugin:|^cloudify\/types\/types\.yaml$|^https?:\/\/.*cloudify.*\/(types|plugin)[\w.-]*\.yaml$/i

export type Sections = Record<(typeof MERGED)[number], Map<string, YamlNode>>

/** The sections of a blueprint and of all that it imports, merged by key over the built-in types. */
export function readSections(main: string, files: Files): Sections {
  const sections = Object.fromEntries(MERGED.map(name => [name, new Map(BUILT_IN.get(name).entries())])) as Sections
  const seen = new Set<string>()

  function include(file: string): void {
    if (seen.has(files.realPath(file))) return
    seen.add(files.realPath(file))
    const document = readYamlNode(files.readSourceText(file), file)
    if (file === main || document.has(VERSION)) checkVersion(document.get(VERSION))
    document.only([VERSION, 'imports', ...MERGED, ...UNUSED])
    for (const item of document.get('imports').items()) {
      if (!BUILT_IN_IMPORT.test(item.text())) include(locate(item, [file, main], files))
    }
    for (const section of MERGED) {
      for (const [name, yaml] of document.get(section).entries()) {
        // A copy of a plugin's declarations names Python code, for which the built-in type stands in.
        if (BUILT_IN.get(section).has(name)) continue
        const earlier = sections[section].get(name)?.location
        if (earlier) throw yaml.error(`'${name}' is in ${section} already, at ${formatLocation(earlier)}. Rename one.`)
        sections[section].set(name, yaml)
      }
    }
  }

  include(main)
  return sections
}

function checkVersion(version: YamlNode): void {
  if (typeof version.value !== 'string' || !/^cloudify_dsl_1_[0-5]$/.test(version.value))
    throw version.error(`A blueprint needs '${VERSION}: cloudify_dsl_1_3'. Versions 1_0 to 1_5 are read.`)
}

function locate(item: YamlNode, neighbours: string[], files: Files): string {
  const name = item.text().replace(/^file:\/\//, '')
  if (/^(\w+--)?[a-z]+:/i.test(name))
    throw item.error(`The import ${name} is not local, and nothing is downloaded. Save it beside the blueprint.`)
  const candidates = [...new Set(neighbours.map(file => path.resolve(path.dirname(file), name)))]
  const found = candidates.find(file => files.stat(file)?.isFile())
  if (!found) throw item.error(`The import ${name} was not found. Searched: ${candidates.join(', ')}.`)
  return found
}
