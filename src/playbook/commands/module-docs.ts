import path from 'node:path'
import { InputError } from '../../values/input-error.js'
import type { Json } from '../../values/json.js'
import { moduleFileOf, resolveName, unknownModule } from '../load/module-names.js'
import { isJavaScript } from '../plugins/javascript.js'
import type { Run } from '../run/state.js'

export interface ModuleDocs {
  /** Where the name's redirects end. */
  name: string
  /** Unset for a module that is a definition, as ours and the user's JavaScript ones are. */
  foreign?: { file: string; docs: Json }
}

/** Finds a module as a task would, and has Ansible read its documentation. */
export async function moduleDocs(written: string, run: Run): Promise<ModuleDocs> {
  const found = resolveName(written, [], { run })
  if (!found) throw unknownModule(written, { run })
  if (found.refusal) throw new InputError(found.refusal)
  const { name } = found
  const files = [moduleFileOf(name, run), found.plugin?.file].filter(each => each !== undefined)
  const [file] = files
  if (!file || isJavaScript(file)) return { name }
  const beside = (run.plugins.ownFolders.module ?? []).map(folder => path.join(folder, '../doc_fragments'))
  const job = {
    file,
    key: 'docs',
    warm: { call: 'docs.warm', args: {} },
    task: { call: 'docs.read', args: { files, fragment_folders: beside } },
  }
  const docs = await run.controller.run(job, {}).catch((error: unknown) => {
    throw error instanceof InputError
      ? new InputError(`Cannot read the documentation of ${file}: ${error.message}`)
      : error
  })
  return { name, foreign: { file, docs: docs as Json } }
}
