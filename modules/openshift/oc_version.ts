import which from 'which'
import { OC_ARGUMENTS, ocReturns } from '../../src/families/openshift/oc/arguments.js'
import { runOcTask } from '../../src/families/openshift/oc/task.js'
import type { Cluster } from '../../src/kube/cluster.js'
import { hasStatus } from '../../src/kube/object/errors.js'
import { defineModule, type ModuleContext } from '../../src/module/define.js'
import { InputError } from '../../src/values/input-error.js'
import { textAt, type JsonObject } from '../../src/values/json.js'

export default defineModule({
  name: 'oc_version',
  summary: 'Give the versions of oc, Kubernetes and OpenShift',
  notes: ["With no oc on PATH, oc is kubectl's version. If the cluster tells no version of OpenShift, that is oc's."],
  arguments: {
    state: { type: 'str', default: 'list', choices: ['list'], description: 'There is no other.' },
    ...OC_ARGUMENTS,
  },
  supportsCheckMode: true,
  returns: ocReturns(
    'returncode, oc, kubernetes and openshift; each version also as NAME_numeric (4.20.2) and NAME_short (4.20).',
  ),
  examples: `
- oc_version:
  register: versions`,

  run: (args, ctx) =>
    runOcTask(args, ctx, async ({ cluster }) => {
      const [oc, server, openshift] = await Promise.all([
        clientVersion(cluster, ctx),
        cluster.api.json({ path: '/version' }),
        openShiftVersion(cluster),
      ])
      return {
        returncode: 0,
        ...formsOf('oc', oc),
        ...formsOf('kubernetes', textAt(server, 'gitVersion') ?? ''),
        ...formsOf('openshift', openshift ?? oc),
      }
    }),
})

async function clientVersion(cluster: Cluster, ctx: ModuleContext): Promise<string> {
  // On another host the cluster's CLI is oc, if there is one.
  const oc = ctx.hostFiles ? null : which.sync('oc', { path: ctx.env.PATH ?? '', nothrow: true })
  const words = ['version', '--client']
  const { stdout } = await (oc
    ? ctx.processes.run(oc, words, { readOnly: true })
    : cluster.cli(words, { readOnly: true }))
  // oc 3 has no --client.
  const text = oc && !stdout.length ? (await ctx.processes.run(oc, ['version'], { readOnly: true })).stdout : stdout
  const [version] = /v?\d+\.\d+\.\d+[^\s"]*/.exec(text.toString()) ?? []
  if (!version) throw new InputError(`${oc ?? 'kubectl'} did not tell its version. Try 'oc version --client'.`)
  return version
}

/** Where OpenShift 4 keeps it, and where OpenShift 3 does. */
const VERSION_PLACES = [
  { path: '/apis/config.openshift.io/v1/clusterversions/version', field: ['status', 'desired', 'version'] },
  { path: '/version/openshift', field: ['gitVersion'] },
]

async function openShiftVersion(cluster: Cluster): Promise<string | undefined> {
  for (const { path, field } of VERSION_PLACES) {
    try {
      const version = textAt(await cluster.api.json({ path }), ...field)
      if (version) return version
    } catch (error) {
      if (!hasStatus(error, 403, 404)) throw error
    }
  }
  return undefined
}

function formsOf(name: string, version: string): JsonObject {
  const [numeric = '', short = ''] = /(\d+\.\d+)(?:\.\d+)?/.exec(version) ?? []
  return { [name]: version.replace(/^(?=\d)/, 'v'), [`${name}_numeric`]: numeric, [`${name}_short`]: short }
}
