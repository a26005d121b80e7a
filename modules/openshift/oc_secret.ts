import path from 'node:path'
import mapValues from 'lodash/mapValues.js'
import pick from 'lodash/pick.js'
import { RECREATE_ARGUMENT } from '../../src/families/kubernetes/arguments/object.js'
import { OC_ARGUMENTS, OC_NAMESPACE, OC_STATE, ocReturns } from '../../src/families/openshift/oc/arguments.js'
import { manageObject, withMetadata } from '../../src/families/openshift/oc/object.js'
import { runOcTask } from '../../src/families/openshift/oc/task.js'
import { defineModule, type ModuleContext } from '../../src/module/define.js'
import type { ArgumentSchema, Arguments } from '../../src/module/schema.js'
import { InputError } from '../../src/values/input-error.js'
import { objectAt, stringifyJson, textAt, toJson, type Json, type JsonObject } from '../../src/values/json.js'
import { bytesOf, textOf } from '../../src/values/python/surrogate-escape.js'

const ARGUMENTS = {
  ...OC_STATE,
  ...OC_NAMESPACE,
  name: { type: 'str', description: 'Only list can do without it.' },
  type: {
    type: 'str',
    description: "By default it keeps its type. A new one is Opaque, unless it holds Docker's login.",
  },
  files: {
    type: 'list',
    elements: 'dict',
    description: 'Its keys, from files.',
    options: {
      name: { type: 'str', description: "The key. By default, the file's name." },
      path: { type: 'path', required: true, description: 'The file.' },
    },
  },
  contents: {
    type: 'list',
    elements: 'dict',
    description: 'Its keys, from values.',
    options: {
      path: { type: 'str', required: true, description: 'Its last part is the key. No file is written.' },
      data: { type: 'value', required: true, description: 'The value. A null is empty; other data is stored as JSON.' },
    },
  },
  annotations: { type: 'strings', description: 'Added to those that it has.' },
  delete_after: { type: 'bool', default: false, description: 'Delete the files once the Secret is stored.' },
  decode: { type: 'bool', default: false, description: 'With list: give its values, decoded.' },
  force: { type: 'bool', default: false, description: 'The same as recreate: true, which a change of type needs.' },
  ...RECREATE_ARGUMENT,
  ...OC_ARGUMENTS,
} as const satisfies ArgumentSchema

type Args = Arguments<typeof ARGUMENTS>

export default defineModule({
  name: 'oc_secret',
  summary: 'Manage a Secret made of files or values',
  notes: ['files or contents gives all its keys. With neither, it keeps those that it has.'],
  arguments: ARGUMENTS,
  exclusive: [['contents', 'files']],
  supportsCheckMode: true,
  returns: ocReturns(
    '{returncode, cmd, results}. For list, its results is [the Secret] or [{}], and it also has exists and decoded. ' +
      'When present changes nothing, it is the Secret itself.',
  ),
  examples: `
- oc_secret:
    namespace: shop
    name: database
    contents: [{path: password, data: "{{ database_password }}"}]`,

  async run(args, ctx) {
    const result = await runOcTask(args, ctx, async task => {
      const files = args.state === 'present' ? (args.files ?? []).map(file => ctx.files.load(file.path)) : []
      const outcome = await manageObject(task, args, {
        kind: 'Secret',
        shape: secret => shape(secret, dataOf(args, files), args),
        report(get, secret) {
          if (args.state === 'list')
            return { ...get, exists: Boolean(secret), decoded: args.decode ? decode(secret, ctx) : {} }
          return task.outcomeOf('apply -f -') ?? secret ?? {}
        },
      })
      if (args.delete_after) for (const { file } of files) ctx.files.remove(file)
      return outcome
    })
    return args.state === 'list' ? { ...result, list: 'list' } : result
  },
})

function dataOf(args: Args, files: { file: string; bytes: Buffer }[]): JsonObject | undefined {
  const entries = [
    ...files.map(({ file, bytes }, n) => [args.files?.[n]?.name || path.basename(file), bytes] as const),
    ...(args.contents ?? []).map(
      ({ path: name, data }) => [path.basename(name), bytesOf(asText(toJson(data)))] as const,
    ),
  ]
  const keys = entries.map(([key]) => key)
  const twice = keys.find((key, n) => keys.indexOf(key) < n)
  if (twice !== undefined) throw new InputError(`The key '${twice}' is given twice. Remove one.`)
  return entries.length ? Object.fromEntries(entries.map(([key, bytes]) => [key, bytes.toString('base64')])) : undefined
}

const asText = (data: Json): string => textAt(data ?? '') ?? stringifyJson(data)

const TYPE_OF_LONE_KEY = new Map([
  ['.dockercfg', 'kubernetes.io/dockercfg'],
  ['.dockerconfigjson', 'kubernetes.io/dockerconfigjson'],
])
/** What the control plane writes into a service account's token. */
const TOKEN_KEYS = ['token', 'ca.crt', 'service-ca.crt', 'namespace']

function shape(secret: JsonObject, data: JsonObject | undefined, args: Args): JsonObject {
  const type = args.type || secret.type || TYPE_OF_LONE_KEY.get(Object.keys(data ?? {}).join())
  const theirs = type === 'kubernetes.io/service-account-token' ? pick(objectAt(secret, 'data'), TOKEN_KEYS) : {}
  return {
    ...withMetadata(secret, { annotations: args.annotations }),
    type,
    data: data ? { ...theirs, ...data } : secret.data,
  }
}

const decode = (secret: JsonObject | undefined, ctx: ModuleContext): JsonObject =>
  mapValues(objectAt(secret, 'data'), value => {
    const text = textOf(Buffer.from(textAt(value) ?? '', 'base64'))
    ctx.markSecret(text)
    return text
  })
