import { call, isUnchanged, newNamespace, uniqueName } from '../cluster.js'
import { deployment, podTemplate } from '../objects.js'

export const SERVER_SIDE = { apply: true, server_side_apply: { field_manager: 'deployer' } }

export const podOf = object => object.spec.template.spec
export const containerOf = object => podOf(object).containers[0]
export const withPod = (spec, container) => deployment('it', {}, { template: podTemplate('it', container, spec) })

/**
 * Runs k8s tasks in turn, each a manifest with its arguments, and checks `view` of the object that the last one leaves.
 * So must check mode forecast it, of a would-be object and of a stored one; and the last task must then change nothing.
 */
export async function endsAs(t, steps, view, expected) {
  const { name: namespace } = await newNamespace()
  const argsOf = ([definition, how], where = namespace) => ({ namespace: where, definition, ...how })
  const verify = ({ failed, msg, result }, when) => t.strictSame(failed ? msg : view(result), expected, when)

  const wouldBe = uniqueName()
  let forecast = await call('k8s', { kind: 'Namespace', name: wouldBe }, { check: 'forecast' })
  for (const step of steps) forecast = await call('k8s', argsOf(step, wouldBe), { check: 'forecast' })
  verify(forecast, 'forecast for a would-be object')

  for (const step of steps.slice(0, -1)) t.equal((await call('k8s', argsOf(step))).msg, undefined)
  const last = argsOf(steps.at(-1))
  const checked = await call('k8s', last, { check: true })
  verify(checked, 'forecast for a stored object')
  const run = await call('k8s', last)
  verify(run, 'in the run')
  t.strictSame([checked.changed, forecast.changed], [run.changed, run.changed], 'changed is as forecast')
  await isUnchanged(t, 'k8s', last)
  return run.result
}
