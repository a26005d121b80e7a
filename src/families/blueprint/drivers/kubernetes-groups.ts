import { groupOf } from '../../../kube/object/resource.js'
import { textAt, type JsonObject } from '../../../values/json.js'

const CORE_KIND =
  /^(ConfigMap|Endpoints|Event|LimitRange|Namespace|Node|PersistentVolume(Claim)?|Pod(Template)?|ReplicationController|ResourceQuota|Secret|Service(Account)?)$/i
/** Groups that serve another's objects. */
const ALIASES = new Map([
  ['events.k8s.io', ''],
  ['authorization.openshift.io', 'rbac.authorization.k8s.io'],
])

/** Whether two addresses of one kind may lead to the same API group's objects. */
export function mayShareGroup(a: JsonObject, b: JsonObject): boolean {
  const [first, second] = [a, b].map(definiteGroupOf)
  return first === undefined || second === undefined || first === second
}

/** Undefined if it may be any: a bare version finds a kind in whichever group has it, and `extensions` was split up. */
function definiteGroupOf(where: JsonObject): string | undefined {
  const group = groupOf(textAt(where, 'api_version') ?? '')
  const isOpen = group ? group === 'extensions' : !CORE_KIND.test(textAt(where, 'kind') ?? '')
  return isOpen ? undefined : (ALIASES.get(group) ?? group)
}
