import { CONNECTION_ARGUMENTS, connectionOf } from '../../src/families/kubernetes/arguments/connection.js'
import { execIn } from '../../src/families/kubernetes/pod/exec.js'
import { containerNames, getExisting, podTarget } from '../../src/families/kubernetes/pod/pod.js'
import { splitWords } from '../../src/machine/processes/command-line.js'
import { defineModule } from '../../src/module/define.js'
import { resultOf } from '../../src/module/program-result.js'
import { InputError, messageOf } from '../../src/values/input-error.js'

export default defineModule({
  name: 'k8s_exec',
  summary: 'Run a command in a Pod',
  notes: [
    'The command is split into words as a shell would, but no shell runs it. For pipes and variables, use sh -c.',
    'Check mode skips it, and gives empty output. Put check_mode: false on a command that only reads.',
  ],
  arguments: {
    namespace: { type: 'str', required: true, description: "The Pod's namespace." },
    pod: { type: 'str', required: true, description: "The Pod's name." },
    container: { type: 'str', description: 'The container. By default, the first.' },
    command: { type: 'str', required: true, description: 'The command line.' },
    ...CONNECTION_ARGUMENTS,
  },
  supportsCheckMode: true,
  returns: {
    rc: 'The exit status. The task fails unless it is 0. return_code is the same.',
    stdout: 'What it printed. stdout_lines has the same as a list.',
    stderr: 'What it printed as errors. stderr_lines has the same as a list.',
  },
  examples: `
- k8s_exec:
    namespace: shop
    pod: db-0
    command: psql -Atc 'select count(*) from orders'
  register: orders
  changed_when: false`,

  async run(args, ctx) {
    try {
      const command = splitWords(args.command)
      if (command.length === 0) throw new InputError('no command given')
      if (ctx.checkMode) {
        const idle = { ...resultOf({ rc: 0, stdout: '', stderr: '' }), return_code: 0, changed: false }
        return { ...idle, skipped: true, msg: 'Command would have run if not in check mode' }
      }
      const cluster = await ctx.cluster(connectionOf(args, ctx))
      const target = await podTarget(cluster, args.namespace, args.pod)
      const pod = await getExisting(cluster, target)
      const container = args.container || (containerNames(pod)[0] ?? '')
      const finished = await execIn({ cluster, pod: target, container }, command)
      return { ...resultOf(finished), return_code: finished.rc }
    } catch (error) {
      if (!(error instanceof InputError)) throw error
      throw new InputError(`Failed to execute on pod ${args.pod} due to : ${messageOf(error)}`)
    }
  },
})
