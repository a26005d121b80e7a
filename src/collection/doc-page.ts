import mapValues from 'lodash/mapValues.js'
import type { ModuleDefinition } from '../module/define.js'
import type { ArgumentSchema, ArgumentSpec } from '../module/schema.js'
import type { Json, JsonObject } from '../values/json.js'

const ANSIBLE_TYPES: Partial<Record<ArgumentSpec['type'], string>> = { strings: 'dict', value: 'raw', templates: 'raw' }
const NO_TEMPLATES = "Not available under Ansible: render the file with lookup('template', ...), and pass its text."

/** What ansible-doc reads from the YAML file beside a module. */
export function docPage(module: ModuleDefinition, collection: string, name: string): JsonObject {
  const rules = (label: string, groups: ModuleDefinition['exclusive'] = []): string[] =>
    groups.map(group => `${label}: ${group.join(', ')}.`)
  // To Ansible, the name in an example would mean another collection's module, or none.
  const call = new RegExp(`^(- | {2})(?:[\\w.]+\\.)?${module.name}:`, 'gm')
  return {
    DOCUMENTATION: {
      module: name,
      short_description: module.summary,
      description: [`${module.summary}.`, ...(module.notes ?? [])],
      author: 'trueup',
      requirements: ['trueup, on the host that runs the task'],
      options: optionsOf(module.arguments),
      notes: [...rules('At most one of', module.exclusive), ...rules('At least one of', module.requiredOneOf)],
      attributes: {
        check_mode: {
          description: 'Can say what it would change, and change nothing.',
          support: module.supportsCheckMode ? 'full' : 'none',
        },
      },
    },
    EXAMPLES: `${module.examples.trim().replace(call, `$1${collection}.${name}:`)}\n`,
    RETURN: mapValues(module.returns, description => ({ description, type: 'raw' })),
  }
}

function optionsOf(schema: ArgumentSchema): JsonObject {
  const typeName = (type: ArgumentSpec['type']): string => ANSIBLE_TYPES[type] ?? type
  return mapValues(schema, spec => ({
    description: spec.type === 'templates' ? NO_TEMPLATES : spec.description,
    type: typeName(spec.type),
    elements: spec.elements && typeName(spec.elements),
    required: spec.required,
    default: spec.default as Json,
    choices: spec.choices && [...spec.choices],
    aliases: spec.aliases && [...spec.aliases],
    suboptions: spec.options && optionsOf(spec.options),
  }))
}
