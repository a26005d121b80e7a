import fs from 'node:fs'
import path from 'node:path'
import { Helm } from '../../src/families/chart/helm-cli.js'
import { requireVersion } from '../../src/families/helm/commands.js'
import { OUTPUT_RETURNS, notRun, outcomeOf } from '../../src/families/helm/outcome.js'
import { PULL_ARGUMENTS, pull } from '../../src/families/helm/pull.js'
import { isPulled, placePulled } from '../../src/families/helm/pulled.js'
import { Repositories } from '../../src/families/helm/repositories.js'
import { inTurn } from '../../src/machine/files/locks.js'
import { withScratchFolder } from '../../src/machine/files/scratch.js'
import { withoutLogin } from '../../src/machine/http/url-login.js'
import { defineModule } from '../../src/module/define.js'
import { InputError } from '../../src/values/input-error.js'

export default defineModule({
  name: 'helm_pull',
  summary: 'Download a Helm chart, and unpack it if asked',
  notes: ['It reports a change only when a file in destination changes. Check mode downloads to a temporary folder.'],
  arguments: PULL_ARGUMENTS,
  exclusive: [['chart_version', 'chart_devel']],
  supportsCheckMode: true,
  returns: { ...OUTPUT_RETURNS, command: 'The helm command; empty if chart_version was there already.' },
  examples: `
- helm_pull: {chart_ref: web, repo_url: https://charts.example, chart_version: 1.2.0, destination: charts}
- helm_pull: {chart_ref: oci://registry.example/shop/web, untar_chart: true, force: true, destination: charts}`,

  async run(args, ctx) {
    if ((args.repo_username === undefined) !== (args.repo_password === undefined))
      throw new InputError('parameters are required together: repo_username, repo_password')
    if (!args.destination) throw new InputError('destination is empty. Name a folder.')
    const helm = new Helm(ctx, { binary: args.binary_path })
    await requireVersion(helm, { plain_http: args.plain_http })
    if (await isPulled(args, helm, ctx)) {
      const chart = `${withoutLogin(args.chart_ref)} version ${args.chart_version}`
      return { ...notRun(), msg: `Chart ${chart} already exists in destination directory` }
    }

    return withScratchFolder(async scratch => {
      const into = path.join(scratch, 'pulled')
      fs.mkdirSync(into)
      const pulled = await Repositories.open(helm, ctx, repositories =>
        pull(args, repositories, { scratch, into }, ctx),
      )
      const output = outcomeOf(helm, { ...pulled, command: pulled.command.replace(into, () => args.destination) }, ctx)
      const changed = pulled.rc !== 0 || (await inTurn('pulled charts', ctx, () => placePulled(into, args, ctx)))
      return { ...output, changed }
    })
  },
})
