import fs from 'node:fs'
import path from 'node:path'
import { gunzipSync } from 'node:zlib'
import { dump } from 'js-yaml'
import { playWith } from '../../../src/cli/plan/play-with.js'
import { completeOptions } from '../../../src/playbook/options.js'
import { api, newNamespace, ownRelay, uniqueName } from '../../support/cluster.js'
import { cleanEnv, folderWith } from '../../support/command.js'
import { playOn } from '../../support/project.js'

export const configMap = (name, metadata = {}) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, ...metadata },
  data: { key: 'value' },
})

/** An app in a new namespace, whose playbooks run in this process. Its `home` may be another namespace. */
export async function newApp(t, { home, files = {} } = {}) {
  const [ns, relay, name] = [await newNamespace(), await ownRelay(t), uniqueName()]
  const folder = folderWith({ 'ansible.cfg': '', ...files })
  const recordUrl = `/api/v1/namespaces/${home ?? ns.name}/configmaps/trueup-app.${name}`
  const app = {
    ns,
    relay,
    folder,
    recordUrl,
    title: `${home ?? ns.name}/${name}`,
    env: { ...cleanEnv, ANSIBLE_CONFIG: path.join(folder, 'ansible.cfg'), KUBECONFIG: relay.kubeconfig },

    /** A task that declares an object, or a ConfigMap of this name. */
    k8s: (definition, keywords = {}, args = {}) => ({
      k8s: {
        namespace: ns.name,
        definition: typeof definition === 'string' ? configMap(definition) : definition,
        ...args,
      },
      ...keywords,
    }),

    write(tasks, { hosts = 'localhost', handlers = [] } = {}) {
      const file = path.join(folder, `${uniqueName()}.yml`)
      fs.writeFileSync(file, dump([{ ...playOn(hosts, ...tasks), handlers }], { noRefs: true }))
      return file
    },

    /** `listed` has the status of each leftover by name, and `why` its reason. */
    async run(tasks, { flags, play, onEvent, ...options } = {}) {
      const [events, start] = [[], relay.requests.length]
      const given = completeOptions({ playbooks: [app.write(tasks, play)], env: app.env, ...options })
      const listener = event => void (events.push(event), onEvent?.(event))
      const status = await playWith({ app: app.title, ...flags }, given, listener).catch(error => error.message)
      const { leftovers } = events.find(({ event }) => event === 'recap') ?? {}
      const byName = key => Object.fromEntries(leftovers?.objects.map(each => [each.name, each[key]]) ?? [])
      const requests = relay.requests.slice(start)
      return {
        ...leftovers,
        status,
        events,
        requests,
        listed: byName('status'),
        why: byName('reason'),
        writes: requests.filter(each => each.stores).map(({ method, url }) => `${method} ${url.split('?')[0]}`),
      }
    },

    prune: (tasks, { flags, ...options } = {}) => app.run(tasks, { flags: { prune: '', ...flags }, ...options }),

    async record() {
      const { data, binaryData } = (await api('GET', recordUrl)) ?? {}
      if (binaryData) return JSON.parse(gunzipSync(Buffer.from(binaryData['record.json.gz'], 'base64')).toString())
      return data && JSON.parse(data['record.json'])
    },

    recorded: async () => ((await app.record())?.objects ?? []).map(each => each.release?.name ?? each.name).sort(),

    /** Its namespace's ConfigMaps, less the record and the cluster's own. */
    configMaps: async () =>
      (await ns.get('configmaps')).items
        .map(each => each.metadata.name)
        .filter(each => !['kube-root-ca.crt', `trueup-app.${name}`].includes(each)),
  }
  return app
}
