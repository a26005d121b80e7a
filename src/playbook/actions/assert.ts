import { testCondition } from '../../templating/condition.js'
import { toText } from '../../values/text.js'
import { Template, dictOf, type Value } from '../../values/value.js'
import type { TaskCall } from '../run/task/task-call.js'
import { defineAction } from './define.js'

export const assert = defineAction({
  name: 'assert',
  summary: 'Fail unless conditions hold',
  arguments: {
    that: { type: 'value', required: true, description: 'A condition, or a list of them.' },
    fail_msg: {
      type: 'value',
      aliases: ['msg'],
      default: 'Assertion failed',
      description: 'The message if one does not hold.',
    },
    success_msg: { type: 'value', default: 'All assertions passed', description: 'The message if all hold.' },
    quiet: { type: 'bool', default: false, description: 'Print nothing on success.' },
  },
  unrendered: ['that'],
  examples: '- assert:\n    that: [pods.resources | length == 2]',

  async run(args, call) {
    call.isOutput = !args.quiet
    const warnings: string[] = []
    for (const condition of await conditionsOf(args.that, call)) {
      if (await testCondition(call.templar, condition, call.task.location)) continue
      const assertion = condition instanceof Template ? condition.text : condition
      // Ansible's check mode would pass here, and the playbook may rely on that.
      if (await holdsOnDisk(condition, call)) {
        warnings.push(
          `'${toText(assertion)}' holds now, but not with what earlier tasks would write. The real run may fail here.`,
        )
        continue
      }
      return dictOf({ failed: true, assertion, evaluated_to: false, msg: args.fail_msg })
    }
    return dictOf({ msg: args.success_msg, ...(warnings.length ? { warnings, forecast: 'unknown' } : {}) })
  },
})

async function holdsOnDisk(condition: Value, { run, task, templar, hostWithoutForecast }: TaskCall): Promise<boolean> {
  if (!hostWithoutForecast || run.modules.fileForecast.isEmpty) return false
  return testCondition(templar.in(hostWithoutForecast()), condition, task.location).catch(() => false)
}

/** `that: "{{ checks }}"` may name a list of conditions. */
async function conditionsOf(that: Value, { templar }: TaskCall): Promise<Value[]> {
  const value = that instanceof Template && /^\{\{[^]*\}\}$/.test(that.text.trim()) ? await templar.force(that) : that
  return Array.isArray(value) ? value : [value === true || that]
}

export const fail = defineAction({
  name: 'fail',
  summary: 'Fail with a message',
  arguments: { msg: { type: 'value', default: 'Failed as requested from task', description: 'The message.' } },
  examples: '- fail: {msg: Give a namespace}\n  when: namespace is undefined',
  run: ({ msg }) => dictOf({ failed: true, msg }),
})
