import { withRuntime } from '../api/runtime.js'
import { inventoryGraph, inventoryList, oneHost } from '../playbook/commands/inventory-listing.js'
import { InventoryView } from '../playbook/commands/inventory-view.js'
import { writeInventory } from '../playbook/commands/inventory-writers.js'
import type { Listener } from '../playbook/events.js'
import { withRun } from '../playbook/run/playbook.js'
import type { InventoryFlags } from './flags/ansible-flags.js'
import { optionsError } from './flags/flag.js'
import { hostOptions, playbookFolder } from './options.js'
import { writeReport } from './reports.js'
import { printWarning } from './terminal.js'

export async function showInventory(flags: InventoryFlags): Promise<void> {
  if ([flags.list, flags.graph, flags.host].filter(Boolean).length !== 1)
    throw optionsError('Give one of --list, --graph and --host.')
  const options = hostOptions(flags, flags.list ? {} : { limit: undefined })
  const format = flags.yaml ? 'yaml' : flags.toml ? 'toml' : 'json'
  const exports = flags.export ?? options.settings.config.get('INVENTORY_EXPORT')
  const warned = new Set<string>()
  const listener: Listener = event => {
    if (event.event !== 'warning' || warned.has(event.message)) return
    warned.add(event.message)
    printWarning(event.message)
  }
  const text = await withRuntime(modules =>
    withRun({ ...options, playbookFolder: playbookFolder(flags, options) }, modules, listener, async run => {
      const view = new InventoryView(run, exports)
      if (flags.list) await view.prepare(view.hosts)
      if (flags.graph && flags.vars) await view.prepare(view.hosts, true)
      if (flags.graph) return inventoryGraph(view, flags.group || 'all', flags.vars ?? false)
      return writeInventory(
        flags.host ? await oneHost(view, flags.host) : inventoryList(view, format),
        format,
        run.sources,
      )
    }),
  )
  if (flags.output !== undefined) writeReport(flags.output, text)
  else process.stdout.write(text.endsWith('\n') ? text : `${text}\n`)
}
