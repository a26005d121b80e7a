import fs from 'node:fs'
import { splitWords } from '../module/command-line.js'
import type { ModuleContext } from '../module/define.js'
import { withScratchFolder } from '../module/scratch.js'
import type { Helm } from '../release/helm-cli.js'
import { InputError, messageOf } from '../values/input-error.js'
import { isObject, objectAt, type Json, type JsonObject } from '../values/json.js'
import { readManifests } from '../yaml/manifest.js'
import type { ChartArguments } from './arguments.js'
import { SET_TYPES, assign, mergeValues, parseAssignments, typedValue, type SetType } from './set-values.js'

/** From here on, Go prints a float with an exponent. */
const EXPONENT_FROM = 1e6

/**
 * values_files, values and set_values as one mapping. `render` gives the text that the chart makes of some values: it
 * is asked only if set_values holds a large integer.
 */
export async function valuesOf(
  args: ChartArguments,
  helm: Helm,
  ctx: ModuleContext,
  render: (values: JsonObject) => Promise<string>,
): Promise<JsonObject> {
  const files = await Promise.all(args.values_files.map(name => readValuesFile(name, helm, ctx)))
  const base = [...files.flat(), args.release_values].reduce(mergeValues, {})
  const large: (number | bigint)[] = []
  const values = withSetValues(base, args, ctx, text => {
    const value = typedValue(text)
    if (typeof value === 'bigint' || (typeof value === 'number' && Math.abs(value) >= EXPONENT_FROM)) large.push(value)
    return value
  })
  if (large.length === 0) return values

  // Helm reads every number outside argv as a float, so where --set would print 1000000 the chart prints 1e+06.
  const rendered = await render(values)
  const garbled = new Set<Json>(large.filter(each => typeof each === 'bigint' || rendered.includes(goFloat(each))))
  if (garbled.size) ctx.warn('A large integer in set_values is passed as text, since helm would garble it as a float.')
  return withSetValues(base, args, ctx, text => (garbled.has(typedValue(text)) ? text : typedValue(text)))
}

const goFloat = (value: number): string => value.toExponential().replace(/\+(\d)$/, '+0$1')

function withSetValues(
  base: JsonObject,
  { set_values: items }: ChartArguments,
  { files }: ModuleContext,
  typed: (text: string) => Json,
): JsonObject {
  const converters: Partial<Record<SetType, (text: string) => Json>> = {
    raw: typed,
    file: name => files.readSource(files.find(name)).toString(),
  }
  const assignments = SET_TYPES.flatMap(type =>
    items.flatMap(({ value, value_type }, index) => {
      if (value_type !== type) return []
      try {
        return parseAssignments(type === 'raw' ? unquoted(value) : value, type, converters[type] ?? String)
      } catch (error) {
        throw new InputError(`In item ${index + 1} of set_values: ${messageOf(error).replace(/\.$/, '')}.`)
      }
    }),
  )
  return assignments.reduce(assign, base)
}

/** kubernetes.core splits a raw value as a shell would, so playbooks quote it. What is not one word stays as written. */
function unquoted(text: string): string {
  try {
    const [word, ...others] = splitWords(text)
    return word === undefined || others.length ? text : word
  } catch {
    return text
  }
}

async function readValuesFile(name: string, helm: Helm, { files }: ModuleContext): Promise<JsonObject[]> {
  if (/^[a-z][a-z\d+.-]*:\/\//i.test(name)) return [await fetchValues(name, helm)]
  const file = files.find(name)
  const documents = readManifests(files.readSourceText(file), file)
  if (documents.every(isObject)) return documents
  throw new InputError(`The values file ${file} must hold a mapping. Write it as key: value lines.`)
}

/** Helm does the fetching, since its plugins add schemes of their own. A chart that prints the file hands it over. */
function fetchValues(url: string, helm: Helm): Promise<JsonObject> {
  return withScratchFolder(async chart => {
    fs.mkdirSync(`${chart}/templates`)
    fs.writeFileSync(`${chart}/Chart.yaml`, 'apiVersion: v2\nname: values\nversion: 0.0.0\n')
    fs.writeFileSync(`${chart}/templates/file.yaml`, 'file: {{ .Values.file | b64enc | quote }}\n')
    const { stdout } = await helm.run(['template', chart, `--set-file=file=${url.replace(/[\\,]/g, '\\$&')}`], {
      readOnly: true,
    })
    const text = Buffer.from(/^file: "(.*)"/m.exec(stdout)?.[1] ?? '', 'base64').toString()
    return readManifests(text, url)
      .map(document => objectAt(document))
      .reduce(mergeValues, {})
  })
}
