import path from 'node:path'
import { Helm, flagsIf, operand } from '../../src/families/chart/helm-cli.js'
import { BINARY_ARGUMENT, CHART_ARGUMENTS, flag } from '../../src/families/helm/arguments.js'
import { withChart } from '../../src/families/helm/chart.js'
import { requireVersion } from '../../src/families/helm/commands.js'
import { copyRendered } from '../../src/families/helm/output-folder.js'
import { defineModule } from '../../src/module/define.js'

export default defineModule({
  name: 'helm_template',
  summary: 'Render a Helm chart, with no cluster',
  notes: ['It reports a change only when a file in output_dir changes. Check mode renders too.'],
  arguments: {
    ...CHART_ARGUMENTS,
    chart_ref: { ...CHART_ARGUMENTS.chart_ref, required: true },
    release_name: { type: 'str', aliases: ['name'], description: 'The name that the templates see.' },
    release_namespace: { type: 'str', description: 'The namespace that the templates see.' },
    output_dir: { type: 'path', description: 'Write files into this folder, and not to stdout.' },
    show_only: { type: 'list', elements: 'str', default: [], description: 'Render only these templates.' },
    include_crds: flag("Include the chart's crds folder."),
    insecure_registry: flag("Do not check the chart repository's certificate."),
    ...BINARY_ARGUMENT,
  },
  supportsCheckMode: true,
  returns: {
    stdout: 'The manifests.',
    stderr: "Helm's warnings.",
    command: 'The helm command.',
    rc: 'Its exit status.',
  },
  examples: `
- helm_template: {chart_ref: charts/web, name: web, values: {replicas: 3}}
  register: rendered
- k8s: {namespace: shop, definition: "{{ rendered.stdout }}"}`,

  async run(args, ctx) {
    const program = new Helm(ctx, { binary: args.binary_path })
    await requireVersion(program, { plain_http: args.plain_http })
    const namespace = args.release_namespace || ctx.env.HELM_NAMESPACE
    // Without a namespace, helm takes that of the kubeconfig's context.
    const options = {
      readOnly: true,
      env: namespace ? {} : { KUBECONFIG: ctx.env.KUBECONFIG, HELM_KUBECONTEXT: undefined },
    }

    return withChart(
      { ...args, insecure: args.insecure_registry },
      program,
      ctx,
      async ({ helm, ref, flags, scratch }, values) => {
        const command = [
          'template',
          ...(args.release_name ? [operand(args.release_name)] : []),
          ref,
          ...flags,
          ...flagsIf(namespace, `--namespace=${namespace}`),
          ...flagsIf(args.disable_hook, '--no-hooks'),
          ...flagsIf(args.include_crds, '--include-crds'),
          ...args.show_only.map(template => `--show-only=${template}`),
        ]
        const { output_dir: folder } = args
        if (!folder) return { ...(await helm.run(command, { ...options, values })) }

        const staged = path.join(scratch, 'rendered')
        const { stdout, stderr, rc } = await helm.run([...command, `--output-dir=${staged}`], { ...options, values })
        return {
          ...(await copyRendered(staged, folder, ctx)),
          command: helm.commandLine([...command, `--output-dir=${folder}`]),
          stdout: stdout.replaceAll(staged, () => folder),
          stderr,
          rc,
        }
      },
    )
  },
})
