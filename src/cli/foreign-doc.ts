import path from 'node:path'
import { withRuntime } from '../api/runtime.js'
import type { Registry } from '../module/registry.js'
import { moduleDocs } from '../playbook/commands/module-docs.js'
import type { Listener } from '../playbook/events.js'
import { addPlaybookFolder } from '../playbook/load/plays.js'
import { completeOptions } from '../playbook/options.js'
import { isFolder } from '../playbook/paths.js'
import { withRun } from '../playbook/run/playbook.js'
import { pageFromDocs } from '../report/ansible-docs.js'
import { modulePage } from '../report/module-page.js'
import { InputError } from '../values/input-error.js'
import { printWarning } from './terminal.js'

/** The page of whatever module a task would run by this name. `pageOf` makes that of one with a definition. */
export function routedPage(
  written: string,
  folder: string | undefined,
  pageOf: (name: string, modules: Registry) => Promise<string>,
): Promise<string> {
  if (folder && !isFolder(folder)) throw new InputError(`--playbook-dir ${folder} is not a folder.`)
  // No inventory script is run and no password is asked for.
  const options = { ...completeOptions({ playbooks: [], inventory: [] }), vaultIds: [] }
  const listener: Listener = event => {
    if (event.event === 'warning') printWarning(event.message)
  }
  return withRuntime(modules =>
    withRun(options, modules, listener, async run => {
      if (folder) addPlaybookFolder(run, path.resolve(folder))
      const { name, foreign } = await moduleDocs(written, run)
      if (!foreign) return pageOf(name, modules.registry)
      return modulePage(pageFromDocs(name, foreign.file, foreign.docs), name === written ? [] : [written])
    }),
  )
}
