import { OC_ARGUMENTS, OC_STATE, ocReturns } from '../../src/families/openshift/oc/arguments.js'
import { envelopeOfGet } from '../../src/families/openshift/oc/envelope.js'
import { withLinked, withoutLinked } from '../../src/families/openshift/oc/linked-secrets.js'
import { runOcTask } from '../../src/families/openshift/oc/task.js'
import { defineModule } from '../../src/module/define.js'
import { InputError } from '../../src/values/input-error.js'
import { listAt } from '../../src/values/json.js'

export default defineModule({
  name: 'oc_serviceaccount_secret',
  summary: 'Link a Secret to a ServiceAccount, or unlink it',
  arguments: {
    ...OC_STATE,
    namespace: { type: 'str', required: true, description: "'none' means the context's own." },
    service_account: { type: 'str', required: true, description: 'The name of the ServiceAccount.' },
    secret: { type: 'str', description: 'The name of the Secret. Only list can do without it.' },
    ...OC_ARGUMENTS,
  },
  supportsCheckMode: true,
  returns: ocReturns("{returncode, cmd, results}, whose results is the account's secrets. For list, just those."),
  examples: `
- oc_serviceaccount_secret: {namespace: shop, service_account: web, secret: database}`,

  run: (args, ctx) =>
    runOcTask(args, ctx, async task => {
      const { state, secret } = args
      const target = await task.named('ServiceAccount', args.service_account)
      if (state === 'list') {
        const account = await task.get(target)
        return account ? listAt(account, 'secrets') : [{}]
      }
      if (!secret) throw new InputError(`Please specify a secret when state is ${state}.`)
      if (state === 'absent') {
        await task.updateObject(target, account => account && withoutLinked(account, 'secrets', secret))
        return task.outcomeOf('secrets unlink', target.name, secret)
      }
      const account = await task.edit(target, live => withLinked(live, 'secrets', [secret]))
      return { ...envelopeOfGet(target, account), results: listAt(account, 'secrets') }
    }),
})
