import { InputError } from '../../values/input-error.js'
import { optionsError } from '../flags/flag.js'
import { PRIVATE, STANDARD, holdsVault, readInput, writeOutputs } from './files.js'
import { chosenEncryption, type VaultSession } from './passwords.js'

interface Named {
  name: string | undefined
  plain: Buffer
}

const INDENT = ' '.repeat(10)

/** Prints each text as a `!vault` value. */
export async function encryptStrings(session: VaultSession): Promise<void> {
  const { flags, signal, warn } = session
  const { texts: given = [], prompt } = flags
  const texts = given.filter(text => text !== STANDARD)
  const readsInput = given.includes(STANDARD) || Boolean(flags['stdin-name']) || (!texts.length && !prompt)
  if (prompt && readsInput)
    throw optionsError('--prompt cannot be used with a text on standard input. Give one of them.')
  const encrypt = await chosenEncryption(session)

  const names = flags.name ?? []
  if (names.length && names.length < texts.length) warn('There are more texts than names, so the last have no name.')
  const spareName = texts.length ? undefined : names[0]
  const values: Named[] = texts.map((text, index) => ({ name: names[index], plain: Buffer.from(text) }))
  if (prompt) values.unshift(await askForValue(session))
  if (readsInput) {
    if (process.stdin.isTTY) process.stderr.write('Type the text, then Ctrl-D: twice, unless it ends with a newline.\n')
    if (spareName && !flags['stdin-name']) warn('--name does not name the text on standard input. Use --stdin-name.')
    values.unshift({ name: flags['stdin-name'], plain: await readInput(STANDARD, signal) })
  }
  const blocks = values.map(({ name, plain }) => {
    if (!plain.length) throw optionsError('The text to encrypt is empty.')
    if (holdsVault(plain)) throw new InputError('The text is already encrypted.')
    const rows = encrypt(plain).toString().trimEnd()
    return `${name ? `${name}: ` : ''}!vault |\n${rows.replace(/^/gm, INDENT)}\n`
  })
  await writeOutputs([{ file: flags.output || STANDARD, content: Buffer.from(blocks.join('')), mode: PRIVATE }], signal)
}

async function askForValue({ ask, flags, signal }: VaultSession): Promise<Named> {
  const hidden = !flags['show-input']
  const name = await ask('Variable name (enter for no name): ', { hidden: false, fromPipe: true, signal })
  const text = await ask(`String to encrypt${hidden ? ' (hidden)' : ''}: `, { hidden, fromPipe: true, signal })
  return { name, plain: Buffer.from(text ?? '') }
}
