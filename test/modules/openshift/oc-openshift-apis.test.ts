import t from 'tap'
import { applyMergePatch } from '../../../src/values/json-edit.js'
import { matches } from '../../support/assertions.js'
import { call, converges, relay, storedBy, uniqueName } from '../../support/cluster.js'
import { configMap, template } from '../../support/objects.js'

const VERBS = ['get', 'list', 'create', 'patch', 'delete']
const RESOURCES = {
  project: [
    { name: 'projects', kind: 'Project', verbs: VERBS },
    { name: 'projectrequests', kind: 'ProjectRequest', verbs: ['create'] },
  ],
  authorization: [{ name: 'rolebindings', kind: 'RoleBinding', namespaced: true, verbs: VERBS }],
  security: [{ name: 'securitycontextconstraints', kind: 'SecurityContextConstraints', verbs: VERBS }],
}
const refusal = (status, reason) => ({ status, body: { kind: 'Status', reason, message: reason } })

/** Serves OpenShift's own APIs to a user who may only request projects. Gives what they store, by `plural/name`. */
function playOpenShift(objects = {}) {
  relay.intercept = ({ method, url, body, stores }) => {
    const { pathname } = new URL(url, relay.url)
    if (pathname === '/version/openshift') return { status: 200, body: { gitVersion: 'v3.11.0+abc' } }
    if (pathname.endsWith('/clusterversions/version')) return refusal(404, 'NotFound')
    if (pathname.startsWith('/api/v1/namespaces')) return refusal(403, 'Forbidden')
    const [, area, plural, name] =
      /^\/apis\/(\w+)\.openshift\.io\/v1(?:\/namespaces\/[^/]+)?(?:\/(\w+))?(?:\/(.+))?$/.exec(pathname) ?? []
    if (!RESOURCES[area]) return undefined
    if (!plural) return { status: 200, body: { resources: RESOURCES[area] } }

    const given = JSON.parse(body || '{}')
    const key = `${plural.replace('request', '')}/${name ?? given.metadata.name}`
    if (plural === 'projects' && !objects[key]) return refusal(403, 'Forbidden')
    if (method === 'GET') return objects[key] ? { status: 200, body: objects[key] } : refusal(404, 'NotFound')
    if (plural === 'projectrequests' && objects[key]) return refusal(409, 'AlreadyExists')
    const annotations = { 'openshift.io/display-name': given.displayName }
    const requested = {
      apiVersion: given.apiVersion,
      kind: 'Project',
      metadata: { name: given.metadata?.name, annotations },
    }
    const next = plural === 'projectrequests' ? requested : applyMergePatch(objects[key], given)
    if (stores) objects[key] = method === 'DELETE' ? undefined : next
    return { status: 200, body: next }
  }
  return objects
}

t.test('a user who may only request projects manages one', async t => {
  const [objects, name] = [playOpenShift(), uniqueName()]
  const shown = () => objects[`projects/${name}`]?.metadata.annotations['openshift.io/display-name']
  t.strictSame((await call('oc_project', { name, state: 'list' })).results, [])
  for (const display_name of ['Shop', 'The shop']) {
    await converges(t, 'oc_project', { name, display_name })
    t.equal(shown(), display_name)
  }
  await converges(t, 'oc_project', { name, state: 'absent' })
  t.equal(shown(), undefined)

  for (const kind of ['Project', 'ProjectRequest']) {
    const data = { apiVersion: 'v1', kind, metadata: { name } }
    const { results } = await converges(t, 'oc_obj', { kind, name, content: { path: '/x', data } })
    t.equal(results.results[0].kind, 'Project')
    await converges(t, 'oc_process', { content: template([data]), state: 'absent' })
  }
})

t.test('a request for a project whose answer was lost still counts', async t => {
  const [objects, name, serve] = [playOpenShift(), uniqueName(), relay.intercept]
  relay.intercept = request => {
    const answer = serve(request)
    return request.stores && answer.status === 200 ? 'drop' : answer
  }
  matches(t, await call('oc_project', { name }), { failed: undefined, changed: true })
  t.ok(objects[`projects/${name}`])
})

t.test('check mode sees into a project that would be requested', async t => {
  playOpenShift()
  const namespace = uniqueName()
  const content = template([
    { apiVersion: 'v1', kind: 'ProjectRequest', metadata: { name: namespace } },
    configMap('c'),
  ])
  const { result, writes } = await storedBy(() => call('oc_process', { namespace, content }, { check: true }))
  matches(t, result, { changed: true, msg: /create Project .*, create ConfigMap/, forecast: 'estimated' })
  t.strictSame(writes, [])
})

t.test("a legacy binding goes to OpenShift's API, and keeps others' names", async t => {
  const objects = playOpenShift()
  const bind = name => {
    const data = {
      apiVersion: 'v1',
      kind: 'RoleBinding',
      metadata: { name: 'b' },
      roleRef: { name: 'view' },
      subjects: [{ kind: 'User', name }],
    }
    return { kind: 'rolebinding', name: 'b', content: { path: '/x', data } }
  }
  await converges(t, 'oc_obj', bind('ann'))
  objects['rolebindings/b'].userNames.push('guest')
  await converges(t, 'oc_obj', bind('bob'))
  t.strictSame(objects['rolebindings/b'].userNames, ['guest', 'bob'])
})

t.test('OpenShift 3 lists the users of a constraint in it', async t => {
  const key = 'securitycontextconstraints/anyuid'
  const objects = playOpenShift({ [key]: { metadata: { name: 'anyuid' }, users: ['ann'] } })
  const args = { user: 'bob', resource_kind: 'scc', resource_name: 'anyuid' }
  await converges(t, 'oc_adm_policy_user', args)
  await converges(t, 'oc_adm_policy_user', { ...args, user: 'ann', state: 'absent' })
  t.strictSame(objects[key].users, ['bob'])
  const misspelt = await call('oc_adm_policy_user', { ...args, resource_name: 'anyid' }, { check: true })
  matches(t, misspelt.warnings, [/no SecurityContextConstraints anyid/])
  matches(t, (await call('oc_version', {})).results, { openshift_numeric: '3.11.0', openshift_short: '3.11' })
})
