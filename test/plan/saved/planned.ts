import fs from 'node:fs'
import { playWith } from '../../../src/cli/plan/play-with.js'
import { completeOptions } from '../../../src/playbook/options.js'
import { relay, storedBy } from '../../support/cluster.js'
import { cleanEnv } from '../../support/command.js'
import { playOn, project } from '../../support/project.js'

export const k8s = (definition, keywords = {}) => ({ k8s: { definition }, ...keywords })
export const objectIn = (namespace, kind, name, rest = {}) => ({
  apiVersion: 'v1',
  kind,
  metadata: { namespace, name },
  ...rest,
})

/** A project of these tasks, which is planned and applied in this process. */
export function planned(tasks, files = {}) {
  const { at, folder } = project({ 'play.yml': [playOn('localhost', ...tasks)], ...files })
  async function run(flags, { env, ...given } = {}) {
    const options = completeOptions({
      playbooks: [at('play.yml')],
      check: 'save-plan' in flags,
      env: { ...cleanEnv, ANSIBLE_CONFIG: folder, KUBECONFIG: relay.kubeconfig, ...env },
      signal: new AbortController().signal,
      ask: () => Promise.resolve(undefined),
      ...given,
    })
    const [started, failures] = [[], []]
    const listen = event => {
      if (event.event === 'result' && event.status !== 'skipped') started.push(event.task.name)
      if (event.event === 'result' && event.status === 'failed') failures.push(event.result().get('msg'))
    }
    const { result, writes } = await storedBy(() =>
      playWith(flags, options, listen).then(
        status => ({ status, error: failures[0] }),
        error => ({ status: error.status ?? 1, error: error.message }),
      ),
    )
    return { ...result, writes, started }
  }
  const file = at('plan.json')
  return {
    at,
    file,
    run,
    async save(given) {
      const { status, error } = await run({ 'save-plan': file }, given)
      if (status) throw new Error(`The check failed: ${error}`)
      return JSON.parse(fs.readFileSync(file, 'utf8'))
    },
    apply: given => run({ plan: file }, given),
  }
}
