import { LOGIN_ARGUMENTS } from '../../src/families/gcp/login.js'
import { EMPTY_ARGUMENT, REFERENCE, RESOURCE_ARGUMENTS, UNTESTED, manage } from '../../src/families/gcp/resource.js'
import { metadataOf } from '../../src/gcp/kinds/instance-settings.js'
import { desiredInstance } from '../../src/gcp/kinds/instance.js'
import { zoneScope } from '../../src/gcp/links.js'
import { defineModule } from '../../src/module/define.js'
import type { ArgumentSchema } from '../../src/module/schema.js'

const RAW_KEY = { raw_key: { type: 'str', secret: true, description: '256 bits, in base64.' } } as const

const DISK = {
  boot: { type: 'bool', description: 'Whether the instance starts from it.' },
  auto_delete: { type: 'bool', description: 'Delete it with the instance.' },
  source: { type: 'raw', description: `A disk that exists. ${REFERENCE}` },
  initialize_params: {
    type: 'dict',
    description: 'A disk to make. Read only when the instance is created.',
    options: {
      source_image: { type: 'str', aliases: ['image', 'image_family'], description: 'A full or partial URL.' },
      source_image_encryption_key: { type: 'dict', options: RAW_KEY, description: "The image's key." },
      disk_name: { type: 'str', description: "By default, the instance's name." },
      disk_size_gb: { type: 'int', description: "By default, the image's size." },
      disk_type: { type: 'str', description: 'Such as pd-ssd.' },
    },
  },
  device_name: { type: 'str', description: 'Its name under /dev/disk/by-id/google-*.' },
  disk_encryption_key: {
    type: 'dict',
    description: 'Your own key for it.',
    options: { ...RAW_KEY, rsa_encrypted_key: { type: 'str', secret: true, description: 'An RSA-wrapped key.' } },
  },
  index: { type: 'int', description: 'Its place among the disks, from 0.' },
  interface: { type: 'str', choices: ['SCSI', 'NVME'], description: 'How it is attached.' },
  mode: { type: 'str', choices: ['READ_WRITE', 'READ_ONLY'], description: 'Whether it can be written.' },
  type: { type: 'str', choices: ['PERSISTENT', 'SCRATCH'], description: 'SCRATCH is a local SSD.' },
} as const satisfies ArgumentSchema

const INTERFACE = {
  network: { type: 'raw', description: REFERENCE },
  subnetwork: { type: 'raw', description: REFERENCE },
  network_ip: { type: 'str', description: 'Its internal address. Google picks one by default.' },
  nic_type: { type: 'str', choices: ['VIRTIO_NET', 'GVNIC'], description: 'The virtual card.' },
  access_configs: {
    type: 'list',
    elements: 'dict',
    description: 'One gives it an external address; [] with empty_removes takes that away.',
    options: {
      name: { type: 'str', required: true, description: 'Usually External NAT.' },
      type: { type: 'str', required: true, choices: ['ONE_TO_ONE_NAT'], description: 'The kind of access.' },
      nat_ip: { type: 'raw', description: 'A reserved address, as text or {address: IP}. Ephemeral by default.' },
      network_tier: { type: 'str', description: 'PREMIUM or STANDARD.' },
      set_public_ptr: { type: 'bool', description: 'Publish a reverse DNS record.' },
      public_ptr_domain_name: { type: 'str', description: 'The name in that record.' },
    },
  },
  alias_ip_ranges: {
    type: 'list',
    elements: 'dict',
    description: 'Further internal addresses.',
    options: {
      ip_cidr_range: { type: 'str', description: 'An address, a range, or a size such as /24.' },
      subnetwork_range_name: { type: 'str', description: 'The secondary range to take it from.' },
    },
  },
} as const satisfies ArgumentSchema

const FIELDS = {
  machine_type: { type: 'str', description: 'Such as e2-small. Changes only while it is stopped.' },
  status: {
    type: 'str',
    choices: ['RUNNING', 'TERMINATED', 'SUSPENDED'],
    description: 'Start or stop it. SUSPENDED is accepted only for an instance that is suspended.',
  },
  disks: { type: 'list', elements: 'dict', options: DISK, description: 'The boot disk first. None is ever detached.' },
  network_interfaces: {
    type: 'list',
    elements: 'dict',
    options: INTERFACE,
    description: 'Their number and networks are fixed.',
  },
  metadata: { type: 'strings', description: 'All its metadata. ssh-keys and windows-keys stay unless named.' },
  labels: { type: 'strings', description: 'All its labels. Those that start with goog- stay.' },
  tags: {
    type: 'dict',
    description: 'Its network tags.',
    options: {
      items: { type: 'list', elements: 'str', description: 'All of them.' },
      fingerprint: { type: 'str', description: 'Not needed: the current one is read.' },
    },
  },
  description: { type: 'str', description: 'Free text.' },
  hostname: { type: 'str', description: 'A full DNS name. Fixed at creation.' },
  can_ip_forward: { type: 'bool', aliases: ['ip_forward'], description: "Let it route others' packets." },
  deletion_protection: { type: 'bool', description: 'Refuse to delete it.' },
  min_cpu_platform: { type: 'str', description: 'Changes only while it is stopped.' },
  service_accounts: {
    type: 'list',
    elements: 'dict',
    description: 'The one account that it runs as. Changes only while it is stopped.',
    options: {
      email: { type: 'str', description: "The account, or 'default'." },
      scopes: { type: 'list', elements: 'str', description: 'The scopes of its tokens.' },
    },
  },
  guest_accelerators: {
    type: 'list',
    elements: 'dict',
    description: 'Its GPUs. They change only while it is stopped.',
    options: {
      accelerator_type: { type: 'str', description: 'A name or a URL.' },
      accelerator_count: { type: 'int', description: 'How many.' },
    },
  },
  scheduling: {
    type: 'dict',
    description: 'Changes only while it is stopped.',
    options: {
      automatic_restart: { type: 'bool', description: 'Restart it after Google has ended it.' },
      on_host_maintenance: {
        type: 'str',
        choices: ['MIGRATE', 'TERMINATE'],
        description: 'What maintenance does to it.',
      },
      preemptible: { type: 'bool', description: 'Fixed at creation.' },
    },
  },
  shielded_instance_config: {
    type: 'dict',
    description: 'Changes only while it is stopped.',
    options: {
      enable_secure_boot: { type: 'bool', description: 'Boot only signed software.' },
      enable_vtpm: { type: 'bool', description: 'Give it a virtual TPM.' },
      enable_integrity_monitoring: { type: 'bool', description: 'Compare each boot with a baseline.' },
    },
  },
  confidential_instance_config: {
    type: 'dict',
    description: 'Fixed at creation.',
    options: { enable_confidential_compute: { type: 'bool', description: 'Encrypt its memory.' } },
  },
} as const satisfies ArgumentSchema

export default defineModule({
  name: 'gcp_compute_instance',
  summary: 'Manage a Compute Engine virtual machine',
  notes: ['Creating one needs machine_type, disks and network_interfaces.', UNTESTED],
  arguments: {
    ...RESOURCE_ARGUMENTS,
    zone: { type: 'str', required: true, description: 'Such as us-east1-b.' },
    ...FIELDS,
    ...EMPTY_ARGUMENT,
    allow_stopping_for_update: {
      type: 'bool',
      default: false,
      description: 'Stop it and start it again for a change that needs that.',
    },
    discard_local_ssd: {
      type: 'bool',
      default: true,
      description: 'With status: TERMINATED, drop what local SSDs hold.',
    },
    ...LOGIN_ARGUMENTS,
  },
  supportsCheckMode: true,
  returns: {
    selfLink: "Its URL. The instance's other fields stand beside it, under the API's names.",
    networkInterfaces: 'Each with its networkIP, and accessConfigs[0].natIP if it has an external address.',
    metadata: 'A plain mapping.',
  },
  examples: `
- gcp_compute_instance:
    name: web-1
    zone: us-east1-b
    machine_type: e2-small
    disks:
      - boot: true
        auto_delete: true
        initialize_params: {source_image: projects/debian-cloud/global/images/family/debian-12}
    network_interfaces:
      - subnetwork: '{{ subnetwork }}'
        access_configs: [{name: External NAT, type: ONE_TO_ONE_NAT}]
    tags: {items: [web]}
    auth_kind: serviceaccount
    service_account_file: key.json`,

  run(args, ctx) {
    const options = {
      mayStop: args.allow_stopping_for_update,
      discardLocalSsd: args.discard_local_ssd,
      warn: (message: string) => ctx.warn(message),
    }
    return manage(args, ctx, {
      scope: zoneScope(args.zone),
      collection: 'instances',
      fields: FIELDS,
      skipsEmpty: !args.empty_removes,
      desired: (fields, target) => desiredInstance(fields, target, options),
      present: instance => ({ ...instance, metadata: metadataOf(instance) }),
    })
  },
})
