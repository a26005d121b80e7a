import { withValue, type Path } from '../../values/json-edit.js'
import { dig, listAt, objectsAt, parseJson, textAt, type Json, type JsonObject } from '../../values/json.js'

export const TRIGGERS = ['spec', 'triggers']
export const TRIGGER_ANNOTATION = ['metadata', 'annotations', 'image.openshift.io/triggers']
export const POD_SPECS = [['spec', 'template', 'spec'], ['spec', 'jobTemplate', 'spec', 'template', 'spec'], ['spec']]
export const CONTAINER_LISTS = POD_SPECS.flatMap(spec => ['containers', 'initContainers'].map(list => [...spec, list]))

/** One container under an image trigger. */
interface Trigger {
  container: string
  /** The ImageStreamTag that it follows. */
  source: string
  /** Paused, or for a DeploymentConfig not automatic. */
  isPaused: boolean
  lastImage?: Json
}

/** An image trigger overwrites its containers' images; writing the template's placeholder back would fight it. */
export function keepTriggeredImages(manifest: JsonObject, live: JsonObject, last: JsonObject): JsonObject {
  let adopted = manifest
  for (const trigger of triggersOf(manifest)) {
    const [path, image] = [imagePath(manifest, trigger.container), imageOf(live, trigger)]
    // While the image is still the one applied, no trigger has fired, and the template's image counts.
    if (path && image && image !== imageOf(last, trigger) && !isPinned(trigger, manifest, live, last))
      adopted = withValue(adopted, path, image)
  }
  return adopted
}

/** Under a paused trigger, the template's image counts, unless it only stands for the trigger's. */
function isPinned(trigger: Trigger, manifest: JsonObject, live: JsonObject, last: JsonObject): boolean {
  const image = imageOf(manifest, trigger)
  if (!trigger.isPaused || ['', trigger.source, trigger.source.split(':')[0]].includes(image.trim())) return false
  // `oc rollout latest` fires even a trigger that is not automatic. That stands until the template names another image.
  const isRolledOut = triggersOf(live).some(
    each => each.container === trigger.container && each.isPaused && each.lastImage === imageOf(live, trigger),
  )
  return !isRolledOut || image !== (imageOf(last, trigger) || image)
}

const imageOf = (object: JsonObject, { container }: Trigger): string =>
  textAt(object, ...(imagePath(object, container) ?? [''])) ?? ''

function imagePath(object: JsonObject, container: string): Path | undefined {
  for (const list of CONTAINER_LISTS) {
    const position = listAt(object, ...list).findIndex(each => textAt(each, 'name') === container)
    if (position >= 0) return [...list, position, 'image']
  }
  return undefined
}

/** From a DeploymentConfig's triggers, and from the annotation that other workloads use. */
function triggersOf(manifest: JsonObject): Trigger[] {
  const named = objectsAt(manifest, ...TRIGGERS).flatMap(({ imageChangeParams: params }) =>
    listAt(params, 'containerNames').map(name => ({
      container: textAt(name) ?? '',
      source: textAt(params, 'from', 'name') ?? '',
      isPaused: dig(params, 'automatic') !== true,
      lastImage: dig(params, 'lastTriggeredImage'),
    })),
  )
  const annotated = annotatedTriggers(manifest).map(trigger => {
    const fieldPath = textAt(trigger, 'fieldPath') ?? ''
    const byName = /@\.name\s*==\s*['"]([^'"]+)/.exec(fieldPath)?.[1]
    return {
      container: byName ?? textAt(manifest, ...fieldPath.replace(/image$/, 'name').split(/[.[\]]+/)) ?? '',
      source: textAt(trigger, 'from', 'name') ?? '',
      isPaused: trigger.paused === true,
    }
  })
  return [...named, ...annotated]
}

function annotatedTriggers(manifest: JsonObject): JsonObject[] {
  try {
    return objectsAt(parseJson(textAt(manifest, ...TRIGGER_ANNOTATION) ?? '[]'))
  } catch {
    // OpenShift ignores an annotation that it cannot read, so it triggers nothing.
    return []
  }
}

/** Keeps the controller's note of the last image that each trigger saw; losing it would start a new rollout or build. */
export const keepTriggerState =
  (parameters: string, note: string) =>
  (manifest: JsonObject, live: JsonObject): JsonObject => {
    const source = (trigger: JsonObject): string | undefined => textAt(trigger, parameters, 'from', 'name')
    const unclaimed = objectsAt(live, ...TRIGGERS).filter(
      trigger => trigger[parameters] || trigger.type === 'ImageChange',
    )
    return objectsAt(manifest, ...TRIGGERS).reduce((adopted, trigger, n) => {
      const position =
        textAt(trigger, 'type')?.toLowerCase() === 'imagechange'
          ? unclaimed.findIndex(each => source(each) === source(trigger))
          : -1
      const seen = position < 0 ? undefined : dig(unclaimed.splice(position, 1), 0, parameters, note)
      return seen === undefined ? adopted : withValue(adopted, [...TRIGGERS, n, parameters, note], seen)
    }, manifest)
  }
