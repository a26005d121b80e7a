import { POLICY_ARGUMENTS, ocReturns } from '../../src/families/openshift/oc/arguments.js'
import { runPolicyTask } from '../../src/families/openshift/oc/policy.js'
import { groupSubject } from '../../src/families/openshift/subjects.js'
import { defineModule } from '../../src/module/define.js'

export default defineModule({
  name: 'oc_adm_policy_group',
  summary: 'Grant a group a role or a security context constraint, or revoke it',
  notes: ["A binding's other subjects stay. A binding that loses its last subject is deleted."],
  arguments: { group: { type: 'str', required: true, description: 'The name of the group.' }, ...POLICY_ARGUMENTS },
  supportsCheckMode: true,
  returns: ocReturns('{returncode, cmd, results}, if something changed.'),
  examples: `
- oc_adm_policy_group: {group: auditors, resource_kind: cluster-role, resource_name: view}`,

  run: (args, ctx) => runPolicyTask(args, ctx, groupSubject(args.group)),
})
