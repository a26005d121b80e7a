import path from 'node:path'
import { deploy } from '../../src/families/blueprint/deploy.js'
import { asDict } from '../../src/module/coerce.js'
import { defineModule } from '../../src/module/define.js'
import { InputError } from '../../src/values/input-error.js'

export default defineModule({
  name: 'blueprint',
  summary: 'Install, scale or uninstall a Cloudify blueprint, with no manager',
  notes: [
    'What has left the blueprint since the last run is uninstalled.',
    'Check mode runs no script. It reports each one that is due as a change.',
  ],
  arguments: {
    src: { type: 'path', required: true, description: "The blueprint's main file." },
    name: {
      type: 'str',
      description: "The deployment's name, from which instance ids derive. By default, that of src less its extension.",
    },
    inputs: { type: 'value', description: "A mapping of values for the blueprint's inputs." },
    secrets: {
      type: 'dict',
      secret: true,
      default: {},
      description: 'What get_secret gives. An uninstall needs them too.',
    },
    scale: { type: 'dict', default: {}, description: 'The number of instances of each scaling group or node.' },
    state_file: {
      type: 'path',
      description: 'What is remembered between runs. By default, .trueup/NAME.json beside src.',
    },
    state: {
      type: 'str',
      default: 'present',
      choices: ['present', 'absent', 'planned'],
      description: 'planned parses and orders only: it contacts nothing and runs no script.',
    },
    lock_timeout: { type: 'int', default: 60, description: 'Seconds to wait for another run that has the state file.' },
  },
  supportsCheckMode: true,
  returns: {
    plan: 'For each node instance, in the order of the work: node, instance, type and action.',
    outputs: "The blueprint's outputs, from name to value.",
    state_file: "The state file's absolute path.",
  },
  examples: `
- blueprint:
    src: shop/blueprint.yaml
    name: shop
    inputs: {namespace: shop}
    secrets: {db_password: "{{ vault_db_password }}"}
    scale: {workers: 3}
  register: shop`,

  run(args, ctx) {
    const src = ctx.files.find(args.src)
    const name = args.name || path.parse(src).name
    const inputs = asDict(args.inputs ?? new Map())
    if (!inputs) throw new InputError("The argument 'inputs' must be a mapping.")
    const usual = path.join(path.dirname(src), '.trueup', `${encodeURIComponent(name)}.json`)
    return deploy(
      {
        src,
        name,
        inputs,
        secrets: args.secrets,
        scale: args.scale,
        // Through a link, two runs must still meet at one lock.
        stateFile: ctx.files.realPath(args.state_file || usual),
        lockSeconds: args.lock_timeout,
        isUninstall: args.state === 'absent',
        isPlanOnly: args.state === 'planned',
      },
      ctx,
    )
  },
})
