import { EXIT, FatalError } from '../../playbook/errors.js'
import type { AppName } from './format.js'
import { VOLUME_KINDS } from './guards.js'

export interface AppOptions {
  app: AppName
  adopts: boolean
  /** Set with `--prune`: the kinds of volume that it may delete as well. */
  prune: string[] | undefined
}

const LABEL = '[a-z\\d](?:[-a-z\\d]{0,61}[a-z\\d])?'
const SHORT_NAMES: Record<string, string> = { PersistentVolumeClaim: 'pvc', PersistentVolume: 'pv' }

const refusal = (message: string): FatalError => new FatalError(message, undefined, EXIT.options)

export function appOptionsOf(app: string, adopts = false, prune?: string): AppOptions {
  const [, namespace, name] = new RegExp(`^(${LABEL})/(${LABEL})$`).exec(app) ?? []
  if (!namespace || !name)
    throw refusal(
      '--app takes NAMESPACE/NAME, such as shop/web. Each has up to 63 lower-case letters, digits and hyphens.',
    )
  return {
    app: { namespace, name },
    adopts,
    prune: prune
      ?.split(',')
      .flatMap(each => each.trim() || [])
      .map(volumeKindOf),
  }
}

/** Any other kind is refused, lest the list be taken for one that narrows the pruning. */
function volumeKindOf(given: string): string {
  const kind = VOLUME_KINDS.find(each =>
    [each, `${each}s`, SHORT_NAMES[each]].some(name => name?.toLowerCase() === given.toLowerCase()),
  )
  if (kind) return kind
  throw refusal(
    `--prune cannot name ${given}. It deletes leftovers of every kind but ${VOLUME_KINDS.join(' and ')}: name those to add them.`,
  )
}
