import fs from 'node:fs'
import { withScratchFolder } from '../../machine/files/scratch.js'
import { withoutLogin } from '../../machine/http/url-login.js'
import { splitWords } from '../../machine/processes/command-line.js'
import type { ModuleContext } from '../../module/define.js'
import { InputError, messageOf } from '../../values/input-error.js'
import { isObject, type Json, type JsonObject } from '../../values/json.js'
import { readManifests } from '../../yaml/manifest.js'
import type { Helm } from '../chart/helm-cli.js'
import { fetchWithLogin } from '../chart/logins.js'
import type { ChartArguments } from './arguments.js'
import { asFloats } from './integers.js'
import { SET_TYPES, assign, mergeValues, parseAssignments, typedValue, type SetType } from './set-values.js'

/** values_files, values and set_values as one mapping. In `exact`, the integers that --set would make are bigints. */
export async function valuesOf(
  args: ChartArguments,
  helm: Helm,
  ctx: ModuleContext,
): Promise<{ values: JsonObject; exact: JsonObject }> {
  const files = await Promise.all(args.values_files.map(name => readValuesFile(name, helm, ctx)))
  const base = [...files.flat(), args.release_values].reduce(mergeValues, {})
  const exactly = (text: string): Json => (typeof typedValue(text) === 'number' ? BigInt(text) : typedValue(text))
  return {
    values: withSetValues(base, args, ctx, typedValue),
    exact: withSetValues(asFloats(base), args, ctx, exactly),
  }
}

function withSetValues(
  base: JsonObject,
  { set_values: items }: ChartArguments,
  { files }: ModuleContext,
  typed: (text: string) => Json,
): JsonObject {
  const converters: Partial<Record<SetType, (text: string) => Json>> = {
    raw: typed,
    file: name => files.load(name).bytes.toString(),
  }
  const assignments = SET_TYPES.flatMap(type =>
    items.flatMap(({ value, value_type }, index) => {
      if (value_type !== type) return []
      try {
        return parseAssignments(type === 'raw' ? unquoted(value) : value, type, converters[type] ?? String)
      } catch (error) {
        throw new InputError(`In item ${index + 1} of set_values: ${messageOf(error)}`)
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

async function readValuesFile(name: string, helm: Helm, ctx: ModuleContext): Promise<JsonObject[]> {
  const { file, text } = /^[a-z][a-z\d+.-]*:\/\//i.test(name)
    ? { file: withoutLogin(name), text: String((await fetchWithLogin(name, ctx)) ?? (await fetchValues(name, helm))) }
    : ctx.files.loadText(name)
  const documents = readManifests(text, file)
  if (documents.every(isObject)) return documents
  throw new InputError(`The values file ${file} must hold a mapping. Write it as key: value lines.`)
}

/** Helm does the fetching, since its plugins add schemes of their own. A temporary chart prints the file for us. */
function fetchValues(url: string, helm: Helm): Promise<Buffer> {
  return withScratchFolder(async chart => {
    fs.mkdirSync(`${chart}/templates`)
    fs.writeFileSync(`${chart}/Chart.yaml`, 'apiVersion: v2\nname: values\nversion: 0.0.0\n')
    fs.writeFileSync(`${chart}/templates/file.yaml`, 'file: {{ .Values.file | b64enc | quote }}\n')
    const { stdout } = await helm.run(['template', chart, `--set-file=file=${url.replace(/[\\,]/g, '\\$&')}`], {
      readOnly: true,
    })
    return Buffer.from(/^file: "(.*)"/m.exec(stdout)?.[1] ?? '', 'base64')
  })
}
