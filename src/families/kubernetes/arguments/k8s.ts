import type { ArgumentSchema, Arguments } from '../../../module/schema.js'
import { CONNECTION_ARGUMENTS } from './connection.js'
import { DELETE_OPTIONS_ARGUMENT, HIDDEN_FIELDS_ARGUMENT, OBJECT_ARGUMENTS, WAIT_ARGUMENTS } from './object.js'
import { WRITE_ARGUMENTS } from './write.js'

const ARGUMENTS = {
  state: {
    type: 'str',
    default: 'present',
    choices: ['present', 'absent', 'patched'],
    description: 'patched updates an object only if it exists.',
  },
  resource_definition: {
    type: 'raw',
    aliases: ['definition', 'inline'],
    description: 'The objects: a mapping, YAML text, or a list of either.',
  },
  src: { type: 'path', description: 'A file of manifests, a folder of such files, or a URL.' },
  template: {
    type: 'templates',
    description: 'A Jinja template of manifests: its name, a mapping with path and delimiters, or a list of either.',
  },
  ...OBJECT_ARGUMENTS,
  generate_name: {
    type: 'str',
    description: 'The start of a name that the server completes. Each run creates one more.',
  },
  append_hash: {
    type: 'bool',
    default: false,
    description: "End a ConfigMap's or Secret's name with a hash of its data, stringData and binaryData.",
  },
  label_selectors: { type: 'list', elements: 'str', description: 'Act only on the objects that match all of these.' },
  ...WRITE_ARGUMENTS,
  delete_all: {
    type: 'bool',
    default: false,
    aliases: ['all'],
    description: 'With state: absent and no name or definition, delete every object of the kind in the namespace.',
  },
  ...DELETE_OPTIONS_ARGUMENT,
  continue_on_error: {
    type: 'bool',
    default: false,
    description: "Go on after an object fails, and put the reason in its result's error.",
  },
  ...HIDDEN_FIELDS_ARGUMENT,
  ...WAIT_ARGUMENTS,
  ...CONNECTION_ARGUMENTS,
} as const satisfies ArgumentSchema

export type K8sArguments = Arguments<typeof ARGUMENTS>

/** What kubernetes.core's k8s and community.okd's both take and return. */
export const K8S_SIGNATURE = {
  arguments: ARGUMENTS,
  exclusive: [
    ['resource_definition', 'src', 'template'],
    ['merge_type', 'apply'],
    ['name', 'generate_name'],
  ],
  supportsCheckMode: true,
  returns: {
    result:
      'The object as the server has it. For several objects, {results: [...]}, each with changed, method and result.',
    method: 'create, update, apply, replace or delete.',
    duration: 'With wait: how many seconds it took.',
    error: 'With continue_on_error: msg, reason and status of a failure.',
  },
} as const
