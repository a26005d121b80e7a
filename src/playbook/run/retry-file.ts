import fs from 'node:fs'
import path from 'node:path'
import { makeFolders } from '../../machine/files/make-folders.js'
import { reasonOf } from '../../values/input-error.js'
import type { Run } from './state.js'

/** With `retry_files_enabled`, lists the hosts that failed or were unreachable, for `--limit @FILE`. */
export function writeRetryFile({ options, hosts, emit }: Run, playbook: string | undefined): void {
  const { config } = options.settings
  const failed = [...hosts.values()].filter(host => host.failed || host.isUnreachable).map(host => `${host.name}\n`)
  if (!playbook || !failed.length || !config.get('RETRY_FILES_ENABLED')) return
  const { dir, name } = path.parse(path.resolve(playbook))
  const file = path.join(config.get('RETRY_FILES_SAVE_PATH') ?? dir, `${name}.retry`)
  try {
    makeFolders(path.dirname(file))
    fs.writeFileSync(file, failed.sort().join(''))
    emit({ event: 'retry_file', path: file })
  } catch (error) {
    emit({ event: 'warning', message: `Cannot write the retry file ${file}: ${reasonOf(error)}.` })
  }
}
