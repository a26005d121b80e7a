import { isUtf8 } from 'node:buffer'
import isEmpty from 'lodash/isEmpty.js'
import mapValues from 'lodash/mapValues.js'
import partition from 'lodash/partition.js'
import { RECREATE_ARGUMENT } from '../../src/families/kubernetes/arguments/object.js'
import { OC_ARGUMENTS, OC_NAMESPACE, OC_STATE, ocReturns } from '../../src/families/openshift/oc/arguments.js'
import { runObjectTask } from '../../src/families/openshift/oc/object.js'
import { defineModule, type ModuleContext } from '../../src/module/define.js'
import type { ArgumentSchema, Arguments } from '../../src/module/schema.js'
import { InputError } from '../../src/values/input-error.js'
import type { JsonObject } from '../../src/values/json.js'
import { bytesOf } from '../../src/values/python/surrogate-escape.js'

const ARGUMENTS = {
  ...OC_STATE,
  ...OC_NAMESPACE,
  name: { type: 'str', required: true, description: 'The name of the ConfigMap.' },
  from_file: { type: 'strings', description: 'Keys, each with the file that holds its value.' },
  from_literal: { type: 'strings', description: 'Keys, each with its value.' },
  ...RECREATE_ARGUMENT,
  ...OC_ARGUMENTS,
} as const satisfies ArgumentSchema

export default defineModule({
  name: 'oc_configmap',
  summary: 'Manage a ConfigMap made of files and literal values',
  notes: ['from_file and from_literal together give all its keys. If they give none, it keeps those that it has.'],
  arguments: ARGUMENTS,
  supportsCheckMode: true,
  returns: ocReturns('{returncode, cmd, results}, whose results is [the ConfigMap], or [{}] if it is missing.'),
  examples: `
- oc_configmap:
    namespace: shop
    name: settings
    from_file: {nginx.conf: /etc/shop/nginx.conf}
    from_literal: {colour: red}`,

  run: (args, ctx) =>
    runObjectTask(args, ctx, {
      kind: 'ConfigMap',
      shape: object =>
        isEmpty({ ...args.from_file, ...args.from_literal }) ? object : { ...object, ...contentOf(args, ctx) },
    }),
})

function contentOf({ from_file = {}, from_literal = {} }: Arguments<typeof ARGUMENTS>, ctx: ModuleContext): JsonObject {
  const twice = Object.keys(from_file).find(key => Object.hasOwn(from_literal, key))
  if (twice) throw new InputError(`The key '${twice}' is in both from_file and from_literal. Remove one.`)
  const entries = Object.entries({
    ...mapValues(from_literal, bytesOf),
    ...mapValues(from_file, file => ctx.files.load(file).bytes),
  })
  const [texts, binaries] = partition(entries, ([, bytes]) => isUtf8(bytes))
  const encoded = (some: typeof entries, encoding: BufferEncoding): JsonObject | undefined =>
    some.length ? Object.fromEntries(some.map(([key, bytes]) => [key, bytes.toString(encoding)])) : undefined
  return { data: encoded(texts, 'utf8'), binaryData: encoded(binaries, 'base64') }
}
