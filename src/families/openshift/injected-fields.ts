import merge from 'lodash/merge.js'
import { readLastApplied } from '../../kube/object/last-applied.js'
import type { Placed } from '../../kube/object/manifests.js'
import { isKind, nameOf } from '../../kube/object/resource.js'
import type { ConvergeOptions } from '../../kube/write/converge.js'
import type { Adopt } from '../../kube/write/methods.js'
import { withValue } from '../../values/json-edit.js'
import { dig, objectsAt, textAt, type Json, type JsonObject } from '../../values/json.js'
import { rulesFor, type Rule } from './owned-fields.js'
import { keepTheirItems } from './shared-list.js'
import { TRIGGERS, TRIGGER_ANNOTATION, keepTriggeredImages } from './triggers.js'

const TAGS = ['spec', 'tags']
const SOURCE = ['imageChangeParams', 'from']

/** What community.okd's k8s leaves alone. Unlike a template, such a task does set replicas and unlink secrets. */
export function adoptInjectedFields({ target }: Placed, live: JsonObject, options: ConvergeOptions): Adopt {
  const { method, mergeTypes = ['strategic-merge'] } = options
  const { resource } = target
  const isStrategic = method === 'merge' && mergeTypes[0] === 'strategic-merge'
  const isAccount = isKind(resource, '', 'ServiceAccount')
  const last = readLastApplied(live)
  const rules = [
    method === 'replace' ? keepTriggeredImages : keepImagesOfLiveTriggers,
    ...(isStrategic && isKind(resource, 'image.openshift.io', 'ImageStream') ? [keepOtherTags] : []),
    ...(isKind(resource, 'apps.openshift.io', 'DeploymentConfig') ? [keepSourceNamespaces] : []),
    ...(isAccount && method !== 'apply' ? [keepInjectedSecrets(method === 'replace')] : rulesFor(resource)),
  ]
  return object => rules.reduce((adopted, rule) => rule(adopted, live, last), object)
}

/** `oc set triggers` annotates only the live object, and the annotation outlasts a manifest that never had it. */
const keepImagesOfLiveTriggers: Rule = (manifest, live, last) => {
  const annotation = dig(live, ...TRIGGER_ANNOTATION)
  const isTheirs = annotation && [manifest, last].every(each => dig(each, ...TRIGGER_ANNOTATION) === undefined)
  if (!isTheirs) return keepTriggeredImages(manifest, live, last)
  const adopted = keepTriggeredImages(withValue(manifest, TRIGGER_ANNOTATION, annotation), live, last)
  return { ...adopted, metadata: manifest.metadata }
}

/** The server fills in the namespace of a trigger's image stream, and a patch replaces the list of triggers whole. */
const keepSourceNamespaces: Rule = (manifest, live) =>
  objectsAt(manifest, ...TRIGGERS).reduce((adopted, trigger, n) => {
    const name = textAt(trigger, ...SOURCE, 'name')
    const same = objectsAt(live, ...TRIGGERS).find(each => name && textAt(each, ...SOURCE, 'name') === name)
    const namespace = dig(same, ...SOURCE, 'namespace')
    const isBlank = dig(trigger, ...SOURCE, 'namespace') === undefined
    return isBlank && namespace === dig(live, 'metadata', 'namespace')
      ? withValue(adopted, [...TRIGGERS, n, ...SOURCE, 'namespace'], namespace)
      : adopted
  }, manifest)

/** Merges tags by name, so that those of `oc tag` and of imports stay even where the server has no strategic merge. */
const keepOtherTags: Rule = (manifest, live) => {
  const [given, present] = [objectsAt(manifest, ...TAGS), objectsAt(live, ...TAGS)]
  if (!Array.isArray(dig(manifest, ...TAGS)) || present.length === 0 || given.some(tag => tag.$patch)) return manifest
  const givenFor = (tag: JsonObject): JsonObject | undefined => given.find(each => each.name === tag.name)
  const kept = present.map(tag => merge({}, tag, givenFor(tag)))
  return withValue(manifest, TAGS, [...kept, ...given.filter(tag => !present.some(each => each.name === tag.name))])
}

/** OpenShift links a registry secret to each ServiceAccount, and links it again if it is dropped. */
const keepInjectedSecrets =
  (isWhole: boolean): Rule =>
  (manifest, live) =>
    ['secrets', 'imagePullSecrets'].reduce((adopted, key) => {
      const isInjected = (link: Json): boolean =>
        ['dockercfg', 'token'].some(sort => textAt(link, 'name')?.startsWith(`${nameOf(live)}-${sort}-`))
      if (!objectsAt(live, key).some(isInjected) || (manifest[key] === undefined && !isWhole)) return adopted
      return keepTheirItems(key, adopted, live, { isTheirs: isInjected })
    }, manifest)
