import { withValue, type Path } from '../kube/edit.js'
import { dig, listAt, objectsAt, parseJson, textAt, type Json, type JsonObject } from '../values/json.js'

export const TRIGGERS = ['spec', 'triggers']
export const TRIGGER_ANNOTATION = ['metadata', 'annotations', 'image.openshift.io/triggers']
export const POD_SPECS = [['spec', 'template', 'spec'], ['spec', 'jobTemplate', 'spec', 'template', 'spec'], ['spec']]

/** An image trigger overwrites its containers' images; writing the template's placeholder back would fight it. */
export function keepTriggeredImages(manifest: JsonObject, live: JsonObject, last: JsonObject): JsonObject {
  let adopted = manifest
  for (const name of triggeredContainers(manifest)) {
    const imageIn = (object: JsonObject): Json | undefined => dig(object, ...(imagePath(object, name) ?? ['']))
    const path = imagePath(manifest, name)
    // While the image is still the one applied, no trigger has fired, and the template has the say.
    if (path && imageIn(live) && imageIn(live) !== imageIn(last)) adopted = withValue(adopted, path, imageIn(live))
  }
  return adopted
}

function imagePath(object: JsonObject, container: string): Path | undefined {
  for (const list of POD_SPECS.flatMap(spec => [
    [...spec, 'containers'],
    [...spec, 'initContainers'],
  ])) {
    const position = listAt(object, ...list).findIndex(each => textAt(each, 'name') === container)
    if (position >= 0) return [...list, position, 'image']
  }
  return undefined
}

/** From a DeploymentConfig's triggers, and from the annotation that other workloads use. */
function triggeredContainers(manifest: JsonObject): string[] {
  const named = objectsAt(manifest, ...TRIGGERS).flatMap(trigger =>
    listAt(trigger, 'imageChangeParams', 'containerNames'),
  )
  const annotated = annotatedTriggers(manifest).map(trigger => {
    const fieldPath = textAt(trigger, 'fieldPath') ?? ''
    const byName = /@\.name\s*==\s*['"]([^'"]+)/.exec(fieldPath)?.[1]
    return byName ?? textAt(manifest, ...fieldPath.replace(/image$/, 'name').split(/[.[\]]+/))
  })
  return [...named, ...annotated].filter(name => typeof name === 'string')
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
