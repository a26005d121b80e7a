import { RESOURCES } from '../parse/built-in-types.js'
import type { Driver } from './driver.js'
import { firewallSettings, instanceSettings, networkSettings, subnetworkSettings } from './gcp-settings.js'
import { gcpDriver } from './gcp.js'
import { kubernetes } from './kubernetes.js'

/** Node types, and the module that does the work of each. A derived type takes its nearest ancestor's. */
const MODULES = new Map([
  ['cloudify.nodes.gcp.Network', 'gcp_compute_network'],
  ['cloudify.nodes.gcp.SubNetwork', 'gcp_compute_subnetwork'],
  ['cloudify.nodes.gcp.FirewallRule', 'gcp_compute_firewall'],
  ['cloudify.nodes.gcp.Instance', 'gcp_compute_instance'],
  [`${RESOURCES}.ResourceBase`, 'k8s'],
])

export const DRIVERS = new Map<string | undefined, Driver>([
  gcpDriver('network', networkSettings),
  gcpDriver('subnetwork', subnetworkSettings, 'region'),
  gcpDriver('firewall', firewallSettings),
  gcpDriver('instance', instanceSettings, 'zone'),
  ['k8s', kubernetes],
])

export const moduleFor = (lineage: string[]): string | undefined => lineage.map(type => MODULES.get(type)).find(Boolean)
