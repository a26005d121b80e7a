import { dictOf } from '../../values/value.js'
import type { Task } from '../model.js'
import { defineAction } from './define.js'

export const isDynamicInclude = (task: Task): boolean =>
  task.action === 'include_tasks' || task.action === 'include_role'

const apply = { type: 'value', description: 'Keywords for the included tasks. Not for an import.' } as const

export const FILE_ARGUMENTS = {
  file: { type: 'str', required: true, aliases: ['_raw_params'], description: 'The file of tasks.' },
  apply,
} as const

export const ROLE_ARGUMENTS = {
  name: { type: 'str', required: true, aliases: ['role'], description: 'The role.' },
  tasks_from: { type: 'str', description: "The file of the role's tasks folder to use in place of main." },
  handlers_from: { type: 'str', description: 'The same, for handlers.' },
  vars_from: { type: 'str', description: 'The same, for vars.' },
  defaults_from: { type: 'str', description: 'The same, for defaults.' },
  public: {
    type: 'bool',
    description: "Show the role's variables to the rest of the play. An import does by default.",
  },
  allow_duplicates: { type: 'bool', default: true, description: 'Run it even if it has run with these parameters.' },
  rolespec_validate: { type: 'bool', default: true, description: "Check variables against the role's argument_specs." },
  apply,
} as const

// These check their arguments and give the task's result. The loader reads what they name.
const ofTasks = defineAction({
  name: 'include_tasks',
  summary: 'Run a file of tasks, chosen while the play runs',
  arguments: FILE_ARGUMENTS,
  freeForm: ['file'],
  unrendered: ['apply'],
  examples: '- include_tasks: "{{ flavour }}.yml"',
  run: ({ file }) => dictOf({ include: file, include_args: new Map() }),
})

const ofRole = defineAction({
  name: 'include_role',
  summary: 'Run a role, chosen while the play runs',
  arguments: ROLE_ARGUMENTS,
  unrendered: ['apply'],
  examples: '- include_role: {name: "{{ item }}"}\n  loop: [database, web]',
  run: ({ name }) => dictOf({ include_args: dictOf({ name }) }),
})

export const INCLUDES = [
  ofTasks,
  ofRole,
  {
    ...ofTasks,
    name: 'import_tasks',
    summary: 'Put a file of tasks here, before the play runs',
    examples: '- import_tasks: setup.yml',
  },
  {
    ...ofRole,
    name: 'import_role',
    summary: 'Put a role here, before the play runs',
    examples: '- import_role: {name: web}',
  },
]
