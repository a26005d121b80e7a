import path from 'node:path'
import snakeCase from 'lodash/snakeCase.js'
import { InputError } from '../../../values/input-error.js'
import { isObject, listAt, objectAt, objectsAt, textAt, type Json, type JsonObject } from '../../../values/json.js'
import { IN_SECURITY_GROUP } from '../parse/built-in-types.js'
import { UNKNOWN, holdsUnknown } from '../plan/unknown.js'
import type { DriverContext, Subject } from './driver.js'
import { cleanName, configOf, nameOf, textOf } from './gcp-names.js'
import type { Settings } from './gcp.js'

const DEFAULT_SCOPES = ['devstorage.read_write', 'logging.write'].map(name => `https://www.googleapis.com/auth/${name}`)

export const networkSettings: Settings = ({ properties }) => ({
  auto_create_subnetworks: properties.auto_subnets,
  ...extrasOf(properties),
})

export const subnetworkSettings: Settings = subject => {
  if (!subject.properties.subnet) throw new InputError("It has no range of addresses. Set the property 'subnet'.")
  return { network: networkOf(subject), ip_cidr_range: subject.properties.subnet }
}

export const firewallSettings: Settings = subject => {
  const { properties } = subject
  const isRange = (source: string): boolean => /^\d|:/.test(source)
  const sources = wordsOf(properties.sources)
  if (!isObject(properties.allowed)) throw new InputError("The property 'allowed' must map protocols to their ports.")
  const allowed = Object.entries(properties.allowed).map(([protocol, ports]) => ({
    ip_protocol: protocol,
    ports: wordsOf(ports).length ? wordsOf(ports) : undefined,
  }))
  const rule: JsonObject = {
    network: networkOf(subject),
    allowed,
    source_ranges: sources.filter(isRange),
    source_tags: sources.filter(source => !isRange(source)).map(cleanName),
    target_tags: wordsOf(properties.target_tags).map(cleanName),
    ...extrasOf(properties),
  }
  // Compute would take no source to mean the whole Internet.
  const hasSource = Object.entries(rule).some(([key, value]) => key.startsWith('source_') && wordsOf(value).length > 0)
  if (hasSource || rule.direction === 'EGRESS') return rule
  throw new InputError("It has no 'sources'. To admit everyone, give 0.0.0.0/0.")
}

export const instanceSettings: Settings = (subject, name, context) => {
  const { properties, attributes } = subject
  const { tags, metadata, ...extras } = extrasOf(properties)
  if (!properties.image_id && !extras.disks) throw new InputError("It has no image. Set the property 'image_id'.")
  // The plugin adds these in a later step. Here they are part of the machine, so a rerun finds nothing to undo.
  const firewalls = subject.related().filter(({ relationship }) => relationship.lineage.includes(IN_SECURITY_GROUP))
  const items = [name, ...wordsOf(properties.tags), ...firewalls.map(each => nameOf(each.subject))].map(cleanName)
  const keys = [...new Set([attributes.ssh_keys ?? []].flat().map(textOf))].join('\n')
  const scopes = wordsOf(properties.scopes)
  return {
    // The settings are whole, so an empty list is meant.
    empty_removes: true,
    machine_type: properties.instance_type,
    can_ip_forward: properties.can_ip_forward,
    disks: [{ boot: true, auto_delete: true, initialize_params: { source_image: properties.image_id } }],
    network_interfaces: [
      {
        network: networkOf(subject),
        subnetwork: ofRelated(subject, 'SubNetwork', 'selfLink'),
        access_configs: properties.external_ip ? [{ name: 'External NAT', type: 'ONE_TO_ONE_NAT' }] : [],
      },
    ],
    service_accounts: [{ email: 'default', scopes: scopes.length ? scopes : DEFAULT_SCOPES }],
    tags: { items: [...new Set([...items, ...listAt(tags, 'items').map(textOf)])] },
    metadata: {
      sshKeys: keys || undefined,
      'block-project-ssh-keys': properties.block_project_ssh_keys ? 'true' : undefined,
      ...startupScriptOf(properties.startup_script, context),
      ...Object.fromEntries(objectsAt(metadata, 'items').map(({ key, value }) => [textOf(key), value])),
    },
    ...extras,
  }
}

function startupScriptOf(given: Json | undefined, { ctx, folder }: DriverContext): JsonObject {
  const script = textOf(isObject(given) ? (given.script ?? given.value) : given)
  const isFile = textAt(given, 'type') === 'file' && !holdsUnknown(script)
  const text = isFile ? ctx.files.readSourceText(path.resolve(folder, script)).replaceAll('\r\n', '\n') : script
  return text ? { [textAt(given, 'key') ?? 'startup-script']: text } : {}
}

/** An attribute of the related instance of that type, if there is one. */
function ofRelated(subject: Subject, type: string, attribute: string): string | undefined {
  const related = subject.related().find(each => each.subject.lineage.includes(`cloudify.nodes.gcp.${type}`))
  return related && (textAt(related.subject.attributes, attribute) ?? UNKNOWN)
}

const networkOf = (subject: Subject): string =>
  ofRelated(subject, 'SubNetwork', 'network') ??
  ofRelated(subject, 'Network', 'selfLink') ??
  (textAt(configOf(subject), 'network') || 'default')

const wordsOf = (value: Json | undefined): string[] =>
  Array.isArray(value) ? value.map(textOf) : holdsUnknown(value) ? [UNKNOWN] : (textOf(value).match(/[^\s,]+/g) ?? [])

/** `additional_settings` has the API's field names, and the modules have the same in snake case. */
const extrasOf = (properties: JsonObject): JsonObject => objectAt(asArguments(properties.additional_settings ?? {}))

function asArguments(value: Json): Json {
  if (Array.isArray(value)) return value.map(asArguments)
  if (!isObject(value)) return value
  return Object.fromEntries(
    Object.entries(value).map(([key, item = null]) => [
      key === 'selfLink' ? key : snakeCase(key).replace(/_(\d)/g, '$1'),
      key === 'labels' ? item : asArguments(item),
    ]),
  )
}
