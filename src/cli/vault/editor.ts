import { randomBytes } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { execa } from 'execa'
import { supervised } from '../../machine/cleanup-on-kill.js'
import { isFull, makeTempFolder, tempAdvice, tempRoot } from '../../machine/files/temp-folder.js'
import { readFile } from '../../machine/files/text-file.js'
import { splitWords } from '../../machine/processes/command-line.js'
import { InputError, messageOf, reasonOf } from '../../values/input-error.js'
import { PRIVATE, holdsVault, shredding, writeOutputs } from './files.js'
import type { Encrypt, VaultSession } from './passwords.js'

interface Edit {
  file: string
  /** What the file holds now, and the text of that. Undefined for a new file. */
  old?: { content: Buffer; plain: Buffer }
  encrypt: Encrypt
}

/** The plain text is only ever in a private folder, which goes however we end, with the editor's swap files. */
export async function editVault(edit: Edit, session: VaultSession): Promise<void> {
  const { folder, remove } = makeTempFolder()
  const draft = path.join(folder, path.basename(edit.file))
  try {
    await editDraft(draft, edit, session)
  } finally {
    await shredding(draft, remove)
  }
}

async function editDraft(draft: string, { file, old, encrypt }: Edit, session: VaultSession): Promise<void> {
  const before = old?.plain ?? Buffer.alloc(0)
  try {
    fs.writeFileSync(draft, before, { mode: PRIVATE })
  } catch (error) {
    throw new InputError(`Cannot write in ${tempRoot()}: ${reasonOf(error)}.${tempAdvice(tempRoot())}`)
  }
  let failure = await runEditor(draft, session)
  const after = fs.existsSync(draft) ? readFile(draft) : undefined
  const isChanged = after !== undefined && !after.equals(before)
  if (after && !failure) {
    if (old && !isChanged) return
    failure = obstacle(file, old?.content, after, draft)
    failure ??= await writeOutputs([{ file, content: encrypt(after) }]).then(() => undefined, messageOf)
    if (!failure) return
  }
  const kept = isChanged ? ` ${await keepAside(file, encrypt(after))}` : ''
  const outcome = `${file} was not ${old ? 'changed' : 'created'}.`
  throw new InputError(`${failure ?? 'The editor removed the text.'} ${outcome}${kept}`)
}

/** Says what went wrong, if anything did. */
async function runEditor(draft: string, { settings, env, signal }: VaultSession): Promise<string | undefined> {
  const [program = 'vi', ...args] = splitWords(settings.config.get('EDITOR'))
  const run = await supervised(() =>
    execa(program, [...args, draft], {
      env,
      stdio: 'inherit',
      reject: false,
      cancelSignal: signal,
      forceKillAfterDelay: 1000,
    }),
  )
  if (signal.aborted) return messageOf(signal.reason)
  if (!run.failed) return undefined
  if (run.signal) return `The editor ${program} was ended by ${run.signal}.`
  if (run.exitCode) return `The editor ${program} exited with ${run.exitCode}.`
  return `Cannot start the editor ${program}: ${reasonOf(run.cause ?? run)}. Set EDITOR to another.`
}

function obstacle(file: string, opened: Buffer | undefined, edited: Buffer, draft: string): string | undefined {
  if (isFull(path.dirname(draft))) return `${tempRoot()} is full, so the editor may have saved only a part.`
  if (holdsVault(edited)) return 'The new text is itself a vault.'
  const now = fs.existsSync(file) ? readFile(file) : undefined
  return now && !opened?.equals(now) ? 'Another program wrote the file meanwhile.' : undefined
}

/** Saves work that could not go into its file, and says where. Ansible reads no variables from a name that ends in ~. */
async function keepAside(file: string, content: Buffer): Promise<string> {
  const name = `${path.basename(file)}.unsaved-${randomBytes(3).toString('hex')}~`
  for (const folder of [path.dirname(file), tempRoot()]) {
    const copy = path.join(folder, name)
    const isSaved = await writeOutputs([{ file: copy, content }]).then(
      () => true,
      () => false,
    )
    if (isSaved) return `Your text is in ${copy}, encrypted.`
  }
  return `There is nowhere to keep your text, so here it is, encrypted:\n${content.toString()}`
}
