import fs from 'node:fs'
import path from 'node:path'
import { supervised } from '../../machine/cleanup-on-kill.js'
import { expandPath } from '../../machine/files/expand-path.js'
import { makeFolders } from '../../machine/files/make-folders.js'
import { readFile } from '../../machine/files/text-file.js'
import { ask } from '../../machine/prompt.js'
import { EXIT, FatalError } from '../../playbook/errors.js'
import { loadSettings } from '../../playbook/settings/settings.js'
import { InputError, messageOf, reasonOf } from '../../values/input-error.js'
import { optionsError } from '../flags/flag.js'
import type { VaultAction, VaultFlags } from '../flags/vault-flags.js'
import { interruption, printWarning } from '../terminal.js'
import { editVault } from './editor.js'
import { PRIVATE, STANDARD, holdsVault, nameOf, openFile, readInput, shredding, writeOutputs } from './files.js'
import type { Output } from './files.js'
import { chosenEncryption, encryption, givenSecrets, newEncryption, type VaultSession } from './passwords.js'
import { encryptStrings } from './strings.js'

type Action = (session: VaultSession, files: string[]) => Promise<void>

const ACTIONS: Record<VaultAction, Action> = {
  create,
  edit,
  view,
  encrypt,
  decrypt,
  rekey,
  encrypt_string: encryptStrings,
}

export async function runVault(action: VaultAction, given: VaultFlags): Promise<void> {
  const env = { ...process.env }
  const flags = { ...given, output: given.output && expandPath(given.output, env) }
  const files = flags.files?.length ? flags.files : [STANDARD]
  // It would stand for the input itself, and `decrypt` would leave that in plain text.
  if (flags.output === '') throw optionsError('--output is blank. Name a file, or leave the flag out.')
  if (flags.output && (flags.texts ?? files).length > 1) throw optionsError('--output takes one input at a time.')
  if (flags['vault-id']?.some(id => id.includes(';'))) throw optionsError("A --vault-id cannot hold a ';'.")
  const signal = interruption(EXIT.interrupted)
  const session = { flags, env, signal, ask, settings: loadSettings(env, process.cwd()), warn: printWarning }
  await ACTIONS[action](session, files).catch((error: unknown) => {
    if (!signal.aborted) throw error
    throw new FatalError(messageOf(error instanceof InputError ? error : signal.reason), undefined, EXIT.interrupted)
  })
}

const say = (line: string): void => void process.stderr.write(`${line}\n`)

async function create(session: VaultSession, [file = '', ...others]: string[]): Promise<void> {
  if (others.length || !file) throw optionsError('create takes one file.')
  if (!process.stdout.isTTY && !session.flags['skip-tty-check'])
    throw optionsError('The output is not a tty, so no editor can be opened. To try anyway, give --skip-tty-check.')
  if (fs.existsSync(file)) throw new InputError(`${file} exists. Use edit to change it.`)
  const seal = await chosenEncryption(session)
  try {
    if (makeFolders(path.dirname(file), 0o700)) session.warn(`Made the folder ${path.dirname(file)}.`)
  } catch (error) {
    throw new InputError(`Cannot make the folder ${path.dirname(file)}: ${reasonOf(error)}.`)
  }
  await editVault({ file, encrypt: seal }, session)
}

/** As in Ansible, a vault keeps its password and its label. */
async function edit(session: VaultSession, files: string[]): Promise<void> {
  const secrets = await givenSecrets(session)
  for (const file of files) {
    const content = readFile(file)
    const { plain, password, label } = openFile(file, content, secrets)
    const wanted = session.flags['encrypt-vault-id']
    if (wanted && wanted !== (label ?? 'default')) session.warn(`${file} keeps its password. Use rekey to change that.`)
    await editVault({ file, old: { content, plain }, encrypt: encryption(password, label, session) }, session)
  }
}

async function view(session: VaultSession, files: string[]): Promise<void> {
  const secrets = await givenSecrets(session)
  for (const file of files) {
    const { plain } = openFile(file, await readInput(file, session.signal), secrets)
    const text = plain.at(-1) === 0x0a ? plain : Buffer.concat([plain, Buffer.from('\n')])
    if (!process.stdout.isTTY || !(await page(text, session))) process.stdout.write(text)
  }
}

const NOT_FOUND = 127

/** Gives false if there is no pager. */
async function page(input: Buffer, { settings, env }: VaultSession): Promise<boolean> {
  const pager = settings.config.get('PAGER')
  if (!pager) return false
  const { execa } = await import('execa')
  const run = await supervised(() =>
    execa(pager, { shell: true, input, stdout: 'inherit', env: { ...env, LESS: 'FRSX' }, reject: false }),
  )
  return run.exitCode !== NOT_FOUND
}

async function encrypt(session: VaultSession, files: string[]): Promise<void> {
  const { flags, signal } = session
  const seal = await chosenEncryption(session)
  for (const source of files) {
    const plain = await readTyped(source, signal)
    if (holdsVault(plain)) throw new InputError(`Cannot encrypt ${nameOf(source)}: it is already encrypted.`)
    const file = flags.output ?? source
    const write = (): Promise<void> => writeOutputs([{ file, content: seal(plain), mode: PRIVATE }], signal)
    if (file !== source || file === STANDARD) await write()
    else {
      const { nlink } = fs.statSync(file)
      await shredding(file, write)
      if (nlink > 1) session.warn(`${file} had other hard links, which still hold the plain text. Remove them.`)
    }
  }
  if (process.stdout.isTTY) say('Encryption successful')
}

async function decrypt(session: VaultSession, files: string[]): Promise<void> {
  const { flags, signal } = session
  const secrets = await givenSecrets(session)
  for (const file of files) {
    const { plain } = openFile(file, await readTyped(file, signal), secrets)
    await writeOutputs([{ file: flags.output ?? file, content: plain, mode: PRIVATE }], signal)
  }
  if (process.stdout.isTTY) say('Decryption successful')
}

function readTyped(file: string, signal: AbortSignal): Promise<Buffer> {
  if (file === STANDARD && process.stdin.isTTY) say('Reading standard input. End it with Ctrl-D.')
  return readInput(file, signal)
}

/** All or none: files under two passwords would stop every run. */
async function rekey(session: VaultSession, files: string[]): Promise<void> {
  const secrets = await givenSecrets(session)
  const seal = await newEncryption(session)
  const outputs: Output[] = []
  for (const file of files)
    outputs.push({ file, content: seal(openFile(file, await readInput(file, session.signal), secrets).plain) })
  await writeOutputs(outputs, session.signal)
  say('Rekey successful')
}
