import { pack, type Packed } from '../../../python/values.js'
import { toText } from '../../../values/text.js'
import type { Lookup } from '../../lookups/define.js'
import { listed } from '../../model.js'
import type { Run } from '../../run/state.js'
import type { FoundPlugin } from '../plugins.js'
import { pluginJob } from './job.js'
import { isSecretStore, learnStored } from './secret-stores.js'
import { answersFrom, trustOf } from './variables.js'
import { unpackWritten } from './written.js'

export const pythonLookup =
  (plugin: FoundPlugin, run: Run): Lookup =>
  async (terms, options, context, engine) => {
    const isTrusted = trustOf(engine)
    const rendered = await engine.deep([...terms])
    const args = {
      // An undefined member of a mapping matters only if the lookup reads it.
      terms: pack(await engine.resolve(rendered).catch(() => rendered), isTrusted),
      options: pack(await engine.resolve(options), isTrusted),
      is_loop: context.loopingAction !== undefined,
    }
    const caller = { isCensored: context.isCensored, answers: answersFrom(engine) }
    await context.awaitControllers()
    context.files.doubts.note('estimated')
    const found = await run.controller.runGuarded(pluginJob('lookup', plugin, args, context.cwd, run), caller, context)
    const values = listed(await engine.deep(unpackWritten(found as Packed, run.sources)))
    if (!isSecretStore(plugin.file)) return values
    learnStored(run.modules.secrets, values)
    if (options.has('base64')) for (const each of values) context.markVault(Buffer.from(toText(each), 'base64'))
    return values
  }
