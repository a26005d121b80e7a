import { POLICY_ARGUMENTS, ocReturns } from '../../src/families/openshift/oc/arguments.js'
import { runPolicyTask } from '../../src/families/openshift/oc/policy.js'
import { userSubject } from '../../src/families/openshift/subjects.js'
import { defineModule } from '../../src/module/define.js'

export default defineModule({
  name: 'oc_adm_policy_user',
  summary: 'Grant a user a role or a security context constraint, or revoke it',
  notes: ["A binding's other subjects stay. A binding that loses its last subject is deleted."],
  arguments: {
    user: { type: 'str', required: true, description: 'A user, or system:serviceaccount:NAMESPACE:NAME.' },
    role_namespace: { type: 'str', description: 'The same as namespace, to mean a Role there and not a ClusterRole.' },
    ...POLICY_ARGUMENTS,
  },
  supportsCheckMode: true,
  returns: ocReturns('{returncode, cmd, results}, if something changed.'),
  examples: `
- oc_adm_policy_user: {namespace: shop, user: ann, resource_kind: role, resource_name: edit}`,

  run: (args, ctx) => runPolicyTask(args, ctx, userSubject(args.user)),
})
