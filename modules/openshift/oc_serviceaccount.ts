import { OC_ARGUMENTS, OC_STATE, ocReturns } from '../../src/families/openshift/oc/arguments.js'
import { withLinked } from '../../src/families/openshift/oc/linked-secrets.js'
import { runObjectTask } from '../../src/families/openshift/oc/object.js'
import { defineModule } from '../../src/module/define.js'

export default defineModule({
  name: 'oc_serviceaccount',
  summary: 'Manage a ServiceAccount',
  notes: ['Secrets are only ever added, so those that OpenShift or others linked stay.'],
  arguments: {
    ...OC_STATE,
    namespace: { type: 'str', required: true, description: "'none' means the context's own." },
    name: { type: 'str', required: true, description: 'The name of the ServiceAccount.' },
    secrets: { type: 'list', elements: 'str', description: 'The names of Secrets that its pods may mount.' },
    image_pull_secrets: { type: 'list', elements: 'str', description: 'The names of Secrets to pull images with.' },
    ...OC_ARGUMENTS,
  },
  supportsCheckMode: true,
  returns: ocReturns(
    '{returncode, cmd, results}, whose results is [the account]. For list, just [the account] or [{}].',
  ),
  examples: `
- oc_serviceaccount: {namespace: shop, name: web, image_pull_secrets: [registry]}`,

  run: (args, ctx) =>
    runObjectTask(args, ctx, {
      kind: 'ServiceAccount',
      shape: account =>
        withLinked(withLinked(account, 'secrets', args.secrets), 'imagePullSecrets', args.image_pull_secrets),
      report: (get, account) => (args.state === 'list' ? [account ?? {}] : get),
    }),
})
