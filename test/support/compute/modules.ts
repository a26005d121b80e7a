import { including, matches } from '../assertions.js'
import { callModule } from '../modules.js'
import { startCompute } from './compute.js'

export const VM = {
  name: 'web',
  zone: 'us-east1-b',
  machine_type: 'e2-small',
  disks: [{ boot: true, initialize_params: { source_image: 'projects/debian-cloud/global/images/family/debian-12' } }],
  network_interfaces: [{}],
}

/** A stand-in with a default network, and ways to call `gcp_compute_KIND` on it. */
export async function computeFor(t, kind) {
  const compute = await startCompute(t)
  compute.seed('global/networks', { name: 'default' })
  const call = (args, options) => callModule(`gcp_compute_${kind}`, { ...compute.login, ...args }, options)
  const verbsSince = count => compute.writes().slice(count).map(verbOf)

  /** Check, run, check, run: only the first run writes, and it sends just these verbs. */
  async function converges(args, verbs) {
    const count = compute.writes().length
    const checked = await call(args, { check: true })
    t.strictSame([checked.changed, checked.msg, verbsSince(count)], [true, undefined, []], `${verbs}: forecast`)
    const result = await call(args)
    t.strictSame([result.changed, result.msg, verbsSince(count)], [true, undefined, verbs], `${verbs}: done`)
    t.equal(checked.selfLink, result.selfLink)
    await unchanged(args)
    return { checked, result }
  }

  async function unchanged(args) {
    const count = compute.writes().length
    for (const check of [true, false]) {
      const { changed, msg, diff } = await call(args, { check })
      t.strictSame([changed, msg, diff, verbsSince(count)], [false, undefined, undefined, []], 'unchanged')
    }
  }

  async function refuses(args, message) {
    const count = compute.writes().length
    for (const check of [true, false])
      matches(t, await call(args, { check }), { failed: true, changed: false, msg: including(message) })
    t.strictSame(verbsSince(count), [], 'before any write')
  }

  return { compute, call, converges, unchanged, refuses }
}

const verbOf = write => /\/(?:networks|subnetworks|instances)\/[^/]+\/(\w+)$/.exec(write)?.[1] ?? write.split(' ')[0]
