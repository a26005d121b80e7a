import type { CommandModule } from 'yargs'
import { cacheFolder } from '../sandbox/folders.js'
import type { SandboxSettings } from '../sandbox/supervisor.js'

const say = (line: string): void => void process.stderr.write(`${line}\n`)

/** An empty `KUBECONFIG=$(trueup sandbox up)` would send the next command to the user's own cluster. */
const DEAD_END = '/nonexistent/the-sandbox-did-not-start'

export const DOWN_FLAGS = {
  dir: {
    type: 'string',
    requiresArg: true,
    default: cacheFolder(process.env),
    defaultDescription: '~/.cache/trueup',
    describe: 'Where it keeps its folder',
  },
} as const

export const UP_FLAGS = {
  ...DOWN_FLAGS,
  node: { type: 'boolean', default: true, describe: 'Simulate a node; --no-node leaves pods Pending' },
  openshift: { type: 'boolean', default: true, describe: "Serve OpenShift's kinds; --no-openshift leaves them out" },
} as const

export const sandboxCommand: CommandModule = {
  command: 'sandbox',
  describe: 'Start or stop a local cluster',
  builder: yargs =>
    yargs
      .command('up', "Start it, and print its kubeconfig's path", UP_FLAGS, async ({ dir, node, openshift }) => {
        const { sandboxUp } = await import('../sandbox/sandbox.js')
        const kubeconfig = await sandboxUp({
          dir,
          node,
          openshift,
          say,
          supervisor: [process.argv[1] ?? '', 'sandbox', 'supervise'],
        }).catch((error: unknown) => {
          if (!process.stdout.isTTY) process.stdout.write(`${DEAD_END}\n`)
          throw error
        })
        process.stdout.write(`${kubeconfig}\n`)
      })
      .command('down', 'Stop it, and remove its files', DOWN_FLAGS, async ({ dir }) => {
        const { sandboxDown } = await import('../sandbox/sandbox.js')
        say((await sandboxDown(dir)) ? 'The sandbox has stopped.' : `No sandbox was running in ${dir}.`)
      })
      .command(
        'supervise <settings>',
        false,
        hidden => hidden.positional('settings', { type: 'string', demandOption: true }),
        async ({ settings }) => {
          const { supervise } = await import('../sandbox/supervisor.js')
          await supervise(JSON.parse(settings) as SandboxSettings)
          process.exit()
        },
      )
      .demandCommand(1, 'Say up or down'),
  handler: () => undefined,
}
