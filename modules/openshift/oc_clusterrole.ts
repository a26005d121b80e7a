import { refuseStripping } from '../../src/families/kubernetes/arguments/blank.js'
import { rbacRules } from '../../src/families/openshift/legacy-roles.js'
import { OC_ARGUMENTS, OC_STATE, ocReturns } from '../../src/families/openshift/oc/arguments.js'
import { runObjectTask } from '../../src/families/openshift/oc/object.js'
import { RBAC } from '../../src/families/openshift/subjects.js'
import { defineModule } from '../../src/module/define.js'
import { InputError } from '../../src/values/input-error.js'

export default defineModule({
  name: 'oc_clusterrole',
  summary: 'Manage a ClusterRole',
  arguments: {
    ...OC_STATE,
    name: { type: 'str', description: 'Only list can do without it.' },
    rules: { type: 'list', elements: 'dict', description: 'All its rules. Without this, it keeps those that it has.' },
    ...OC_ARGUMENTS,
  },
  supportsCheckMode: true,
  returns: ocReturns('{returncode, cmd, results}, whose results is the ClusterRole itself, or [{}] if it is missing.'),
  examples: `
- oc_clusterrole:
    name: pod-reader
    rules: [{apiGroups: [""], resources: [pods], verbs: [get, list]}]`,

  run: (args, ctx) =>
    runObjectTask(args, ctx, {
      kind: `clusterroles.v1.${RBAC}`,
      shape(role) {
        if (!args.rules) return role
        if (role.aggregationRule)
          throw new InputError(`The control plane writes the rules of ${args.name}. Aggregate another role to it.`)
        refuseStripping('rules', args.rules, role.rules)
        return { ...role, rules: rbacRules(args.rules) }
      },
      report: (get, role) => (role ? { ...get, results: role } : get),
    }),
})
