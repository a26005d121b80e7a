import { disks, disksMadeFor, imageAt, instances } from './instances.js'
import { firewalls, networks, subnetworks } from './networks.js'
import { ROUTES, Refusal, invalid, validate } from './schema.js'
import { LINK_ROOT, Store, withoutEmptyLists } from './store.js'

const addresses = { insert: body => ({ status: 'RESERVED', ...body }) }
const KINDS = { networks, subnetworks, firewalls, instances, disks, addresses }
const SCOPES = {
  addresses: 'regions',
  networks: 'global',
  firewalls: 'global',
  subnetworks: 'regions',
  instances: 'zones',
  disks: 'zones',
}
const PATH = /^projects\/([^/]+)\/(global|(?:regions|zones)\/[^/]+)\/(\w+)(?:\/([^/]+))?(?:\/(\w+))?$/
/** Small, so that every list of a few resources has pages. */
const PAGE_SIZE = 2

function checkParameters(query, known) {
  const unknown = Object.keys(query).find(name => !known.includes(name))
  if (unknown) throw invalid(`Unknown parameter '${unknown}'.`)
}

function matcher(filter = '') {
  const terms = filter.startsWith('(') ? filter.slice(1, -1).split(/\)\s*(?:AND\s*)?\(/) : [filter].filter(Boolean)
  const tests = terms.map(term => {
    const [, field, operator, value] = /^([\w.-]+)\s*(!=|=| eq | ne )\s*"?([^"]*)"?$/.exec(term) ?? []
    if (!field) throw invalid(`Invalid value for field 'filter': '${filter}'. Invalid list filter expression.`)
    return resource => {
      const found = String(field.split('.').reduce((here, key) => here?.[key], resource) ?? '')
      const isMatch = operator.includes('=') ? found === value : new RegExp(`^(?:${value})$`).test(found)
      return isMatch === ['=', ' eq '].includes(operator)
    }
  })
  return resource => tests.every(test => test(resource))
}

/** Compute's behaviour, apart from HTTP and logins. A write takes effect only when its Operation is polled to its end. */
export class ComputeApi {
  store = new Store()
  operations = new Map()
  byRequestId = new Map()

  answer({ method, path, query, body }, fault = {}) {
    const [, project, scope, collection, name, verb] = PATH.exec(path) ?? []
    if (collection === 'operations') return this.poll(path.replace(/\/wait$/, ''), verb === 'wait')
    if (collection === 'images' && method === 'GET') return imageAt(path)
    if (!scope?.startsWith(SCOPES[collection])) throw new Refusal(404, 'notFound', `No such URL: ${path}`)
    const where = { project, scope, collection, name }
    if (method === 'GET' && !name) return this.list(path, query)
    if (method === 'GET') return this.store.require(path)

    const route = ROUTES[collection][name ? [method, verb].filter(Boolean).join(' ') : method === 'POST' && 'insert']
    if (!route) throw new Refusal(404, 'notFound', `No such method: ${method} ${path}`)
    const [type, ...parameters] = route
    checkParameters(query, ['requestId', ...parameters])
    if (type) validate(body, type)
    else if (body) throw invalid('This method takes no body.')
    if (query.requestId && !/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/.test(query.requestId))
      throw invalid('requestId must be a UUID.')
    if (this.byRequestId.has(query.requestId)) return this.byRequestId.get(query.requestId)

    const action = name ? (verb ?? method) : 'insert'
    const work = () => this.prepare(action, where, structuredClone(body), query)
    try {
      work()
    } catch (error) {
      if (!/^[A-Z_]+$/.test(error.reason)) throw error
    }
    const operation = this.begin(action, { ...where, name: name ?? body.name }, work, fault)
    if (query.requestId) this.byRequestId.set(query.requestId, operation)
    return operation
  }

  /** Checks a write, and gives the function that stores it. */
  prepare(action, where, body, query) {
    const { store } = this
    const kind = KINDS[where.collection]
    const path = `projects/${where.project}/${where.scope}/${where.collection}/${where.name ?? body.name}`
    if (action === 'DELETE') return this.prepareDeletion(path)
    let resource
    if (action === 'insert') {
      if (!/^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$/.test(body.name ?? ''))
        throw invalid("Invalid value for 'resource.name'.")
      if (store.resources.has(path)) throw new Refusal(409, 'alreadyExists', `The resource '${path}' already exists`)
      resource = {
        ...kind.insert(body, { store, where }),
        kind: `compute#${where.collection.slice(0, -1)}`,
        id: String(9_000_000_000_000_000_000n + BigInt(store.next())),
        creationTimestamp: new Date().toISOString(),
        selfLink: LINK_ROOT + path,
      }
    } else {
      resource = structuredClone(store.require(path))
      kind[action](resource, body, { store, where, query })
    }
    kind.finish?.(resource)
    return () => {
      if (kind === instances && action === 'insert')
        for (const disk of disksMadeFor(body, resource, { store, where }))
          store.resources.set(disk.selfLink.slice(LINK_ROOT.length), disk)
      return store.resources.set(path, withoutEmptyLists(resource)).get(path)
    }
  }

  prepareDeletion(path) {
    const resource = this.store.require(path)
    if (resource.deletionProtection) throw invalid('The resource is protected against deletion.')
    const user = this.store.userOf(resource)
    if (user)
      throw new Refusal(
        400,
        'RESOURCE_IN_USE_BY_ANOTHER_RESOURCE',
        `The resource '${path}' is already being used by '${user.selfLink}'`,
      )
    const owned = (resource.disks ?? [])
      .filter(disk => disk.autoDelete)
      .map(disk => disk.source.slice(LINK_ROOT.length))
    return () => [path, ...owned].forEach(each => this.store.resources.delete(each))
  }

  begin(action, { project, scope, collection, name }, work, { operationError, polls = 2 }) {
    const id = `operation-${this.store.next()}`
    const home = `projects/${project}/${scope}`
    const operation = {
      kind: 'compute#operation',
      name: id,
      operationType: action,
      status: 'PENDING',
      targetLink: `${LINK_ROOT}${home}/${collection}/${name}`,
      selfLink: `${LINK_ROOT}${home}/operations/${id}`,
      ...(scope !== 'global' && { [scope.split('s/')[0]]: LINK_ROOT + home }),
    }
    const finish = () => {
      if (operationError) throw new Refusal(403, operationError, 'The operation failed as the test asked.')
      work()()
    }
    this.operations.set(`${home}/operations/${id}`, { operation, finish, polls })
    return operation
  }

  poll(path, toTheEnd) {
    const entry = this.operations.get(path)
    if (!entry) throw new Refusal(404, 'notFound', `The resource '${path}' was not found`)
    const { operation } = entry
    if (operation.status === 'DONE') return operation
    operation.status = --entry.polls > 0 && !toTheEnd ? 'RUNNING' : 'DONE'
    try {
      if (operation.status === 'DONE') entry.finish()
    } catch ({ status, reason, message }) {
      Object.assign(operation, { httpErrorStatusCode: status, error: { errors: [{ code: reason, message }] } })
    }
    return operation
  }

  list(path, query) {
    checkParameters(query, ['filter', 'pageToken', 'maxResults'])
    const all = this.store.under(`${path}/`).filter(matcher(query.filter))
    const start = Number(query.pageToken?.replace('from+', '') ?? 0)
    const end = start + Math.min(Number(query.maxResults ?? PAGE_SIZE), PAGE_SIZE)
    return withoutEmptyLists({
      items: all.slice(start, end),
      nextPageToken: end < all.length ? `from+${end}` : undefined,
    })
  }
}
