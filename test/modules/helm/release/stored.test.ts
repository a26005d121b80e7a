import fs from 'node:fs'
import t from 'tap'
import { api, call, converges, isUnchanged, kubectl } from '../../../support/cluster.js'
import { root } from '../../../support/command.js'
import { newHelmHome } from '../../../support/helm.js'

const [cwd, namespace] = [`${root}/test/stored/0.1.0`, 'stored-010']
const options = { cwd, env: newHelmHome() }
const dataOf = async name => (await api('GET', `/api/v1/namespaces/${namespace}/configmaps/${name}`))?.data

await kubectl(['create', 'namespace', namespace])
await kubectl(['create', '-f', '-'], fs.readFileSync(`${cwd}/objects.jsonl`, 'utf8'))
t.teardown(() => kubectl(['delete', '--wait=false', `namespace/${namespace}`]))

for (const [name, engine, src] of [
  ['chart', 'helm', './chart'],
  ['jinja', 'jinja', './jinja'],
  ['template', 'openshift', './template.yaml'],
]) {
  t.test(`a release that 0.1.0 installed with the ${engine} engine`, async t => {
    const args = { name, namespace, engine, src, values: { colour: 'blue' } }
    const to = (state, more) => call('release', { name, namespace, state, ...more }, options)
    const { drawn } = await dataOf(name)
    const { history } = await to('list')
    t.strictSame(
      history.map(each => `${each.revision} ${each.status}`),
      ['1 superseded', '2 deployed'],
    )
    await isUnchanged(t, 'release', args, options)

    await converges(t, 'release', { ...args, values: { colour: 'green' } }, options)
    if (engine === 'openshift') t.strictSame(await dataOf(name), { colour: 'green', drawn }, 'keeps what it generated')
    await to('rolled_back', { revision: 2 })
    t.strictSame(await dataOf(name), { colour: 'blue', drawn })
    await to('absent')
    t.equal(await dataOf(name), undefined)
  })
}
