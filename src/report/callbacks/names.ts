import type { Config } from '../../playbook/settings/config.js'

/** The callbacks that are built in, with the collection that has each. Only one of `STDOUT` is used at a time. */
const STDOUT = {
  default: 'ansible.builtin',
  minimal: 'ansible.builtin',
  oneline: 'ansible.builtin',
  yaml: 'community.general',
  json: 'ansible.posix',
}
const ADDITIONAL = {
  junit: 'ansible.builtin',
  profile_tasks: 'ansible.posix',
  profile_roles: 'ansible.posix',
  timer: 'ansible.posix',
  tree: 'ansible.builtin',
}

export interface Callbacks {
  stdout: keyof typeof STDOUT
  additional: (keyof typeof ADDITIONAL)[]
  /** One for each callback that is asked for and not built in. */
  warnings: string[]
}

/** A single task from the command line, as `ansible` runs it. */
export interface AdHoc {
  oneLine: boolean
}

/** What `stdout_callback` and `callbacks_enabled` ask for. An ad-hoc task heeds them only with `bin_ansible_callbacks`. */
export function callbacksOf(config: Config, adHoc?: AdHoc): Callbacks {
  const isHeeded = !adHoc || config.get('DEFAULT_LOAD_CALLBACK_PLUGINS')
  const asked = (isHeeded && config.get('DEFAULT_STDOUT_CALLBACK')) || 'default'
  const main = adHoc?.oneLine ? 'oneline' : adHoc && asked === 'default' ? 'minimal' : asked
  const names = [...new Set([main, ...(isHeeded ? config.get('CALLBACKS_ENABLED') : [])])]
  return {
    stdout: nameIn(STDOUT, main) ?? 'default',
    additional: [...new Set(names.flatMap(name => nameIn(ADDITIONAL, name) ?? []))],
    warnings: names
      .filter(name => !nameIn(STDOUT, name) && !nameIn(ADDITIONAL, name))
      .map(name => {
        const outcome = name === main ? 'so the output is the default one' : 'and goes on without it'
        return `trueup has no callback '${name}', ${outcome}. It has ${Object.keys(name === main ? STDOUT : ADDITIONAL).join(', ')}.`
      }),
  }
}

function nameIn<Name extends string>(table: Record<Name, string>, written: string): Name | undefined {
  const short = written.replace(/^ansible\.(builtin|legacy)\./, '')
  return (Object.keys(table) as Name[]).find(name => short === name || written === `${table[name]}.${name}`)
}
