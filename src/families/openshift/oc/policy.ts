import { describe, isTerminating, nameOf, type Resource } from '../../../kube/object/resource.js'
import type { ModuleContext, ModuleResult } from '../../../module/define.js'
import type { Arguments } from '../../../module/schema.js'
import { InputError } from '../../../values/input-error.js'
import { dig, listAt, objectsAt, textAt, type JsonObject } from '../../../values/json.js'
import { refuseBlank } from '../../kubernetes/arguments/blank.js'
import { RBAC, identityOf, subjectKey } from '../subjects.js'
import type { POLICY_ARGUMENTS } from './arguments.js'
import { runOcTask, type OcTask } from './task.js'

/** A role, given to one subject. */
export interface Grant {
  subject: JsonObject
  role: { kind: 'Role' | 'ClusterRole'; name: string }
  /** Where it holds: everywhere, if not given. */
  namespace?: string
  /** The one binding to use. Without it, any binding of the role counts. */
  binding?: string
}

type PolicyArguments = Arguments<typeof POLICY_ARGUMENTS> & { role_namespace?: string | undefined }

export async function runPolicyTask(
  args: PolicyArguments,
  ctx: ModuleContext,
  subject: JsonObject,
): Promise<ModuleResult> {
  const result = await runOcTask(args, ctx, task => {
    if (args.state === 'absent') refuseBlank(ctx, 'rolebinding_name')
    return setPolicy(task, args, subject)
  })
  return args.state === 'present' && !result.changed && !result.failed ? { ...result, present: 'present' } : result
}

/** `oc adm policy add-…` and `remove-…`. Gives the payload. */
async function setPolicy(task: OcTask, args: PolicyArguments, subject: JsonObject): Promise<JsonObject | undefined> {
  const { state, resource_kind: kind, resource_name: name, role_namespace: home, rolebinding_name: binding } = args
  const who = identityOf(subject)
  const whom = who.kind.toLowerCase()
  if (!name || !who.name) throw new InputError(`Neither resource_name nor ${whom} may be empty.`)
  if (home && (kind !== 'role' || home !== task.namespace)) {
    throw new InputError(
      'role_namespace is for resource_kind: role, and must be the same as namespace: a Role holds only in its own.',
    )
  }

  if (kind === 'scc') await setConstraint(task, args, subject)
  else {
    const role = { kind: home ? 'Role' : 'ClusterRole', name } as const
    const namespace = kind === 'role' ? task.namespace : undefined
    await (state === 'present' ? grant : revoke)(task, { subject, role, namespace, binding })
  }
  const action = state === 'present' ? `add-${kind}-to-${whom}` : `remove-${kind}-from-${whom}`
  return task.outcomeOf('adm policy', action, name, who.name)
}

/** OpenShift 3 lists a constraint's users in the constraint. OpenShift 4 still heeds those, but grants by a role. */
async function setConstraint(task: OcTask, args: PolicyArguments, subject: JsonObject): Promise<void> {
  const role = { kind: 'ClusterRole', name: `system:openshift:scc:${args.resource_name}` } as const
  const byRole: Grant = { subject, role, binding: args.rolebinding_name }
  const resource = await task.cluster.find('security.openshift.io/v1', 'SecurityContextConstraints')
  if (!resource) return (args.state === 'present' ? grant : revoke)(task, byRole)

  const target = task.at(resource, args.resource_name)
  const { kind, name } = identityOf(subject)
  const list = kind === 'Group' ? 'groups' : 'users'
  const isListed = (constraint: JsonObject | undefined): boolean => listAt(constraint, list).includes(name)
  if (args.state === 'absent') {
    await task.updateObject(target, live =>
      isListed(live) ? { ...live, [list]: listAt(live, list).filter(each => each !== name) } : undefined,
    )
    return revoke(task, byRole)
  }
  const constraint = await task.get(target)
  if (isListed(constraint)) return
  // As with oc, a grant may come before its constraint.
  if (!constraint) task.cluster.warn(`There is no ${describe(target)}, so the grant has no effect yet.`)
  if (!constraint || (await task.get(await task.named(`clusterroles.v1.${RBAC}`, role.name))))
    return grant(task, byRole)
  await task.edit(target, live => (isListed(live) ? live : { ...live, [list]: [...listAt(live, list), name] }))
}

const binds = (binding: JsonObject, { role }: Grant): boolean =>
  textAt(binding, 'roleRef', 'kind') === role.kind && textAt(binding, 'roleRef', 'name') === role.name

const othersIn = (binding: JsonObject, { subject }: Grant): JsonObject[] =>
  objectsAt(binding, 'subjects').filter(each => subjectKey(each, binding) !== subjectKey(subject, binding))

const holds = (binding: JsonObject, wanted: Grant): boolean =>
  binds(binding, wanted) && othersIn(binding, wanted).length < listAt(binding, 'subjects').length

async function bindingsFor(
  { cluster }: OcTask,
  { namespace, binding: name }: Grant,
): Promise<{ resource: Resource; bindings: JsonObject[] }> {
  const resource = await cluster.require(`${RBAC}/v1`, namespace ? 'RoleBinding' : 'ClusterRoleBinding')
  const found = await (name
    ? cluster.store.get({ resource, namespace, name })
    : cluster.store.list(resource, { namespace }))
  return { resource, bindings: [found ?? []].flat() }
}

/** As oc does, it creates a binding of its own unless one is named: another's may be rewritten by its owner. */
export async function grant(task: OcTask, wanted: Grant): Promise<void> {
  const { subject, role, namespace } = wanted
  const { resource, bindings } = await bindingsFor(task, wanted)
  if (bindings.some(binding => holds(binding, wanted))) return

  const taken = new Set(bindings.map(nameOf))
  let free = role.name
  for (let n = 0; taken.has(free); n++) free = `${role.name}-${n}`
  const target = { resource, namespace, name: wanted.binding || free }
  await task.ensure(target, binding => {
    if (binding.roleRef && !binds(binding, wanted)) {
      const other = `${textAt(binding, 'roleRef', 'kind')} ${textAt(binding, 'roleRef', 'name')}`
      throw new InputError(`${describe(target)} binds the ${other}. Give another rolebinding_name.`)
    }
    if (holds(binding, wanted)) return binding
    return { ...binding, roleRef: { apiGroup: RBAC, ...role }, subjects: [...listAt(binding, 'subjects'), subject] }
  })
}

const AUTOUPDATE = ['metadata', 'annotations', 'rbac.authorization.kubernetes.io/autoupdate']

/** As with oc, a binding that loses its last subject goes, unless it is one that the server looks after. */
async function revoke(task: OcTask, unwanted: Grant): Promise<void> {
  const { resource, bindings } = await bindingsFor(task, unwanted)
  for (const binding of bindings.filter(each => holds(each, unwanted))) {
    const target = { resource, namespace: unwanted.namespace, name: nameOf(binding) }
    await task.updateObject(target, live => {
      if (!live || !holds(live, unwanted)) return undefined
      const subjects = othersIn(live, unwanted)
      const stays = subjects.length > 0 || dig(live, ...AUTOUPDATE) !== undefined || isTerminating(live)
      return stays ? { ...live, subjects } : null
    })
  }
}
