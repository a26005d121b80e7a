// A program of its own: the `ctx` of a blueprint's scripts. It sends its arguments to trueup and prints the answer.
import net from 'node:net'
import { json } from 'node:stream/consumers'

const socket = net.connect(process.env.TRUEUP_CTX ?? '')
// The shell that starts this program has set PWD, and unlike process.cwd() it does not fail in a removed folder.
socket.write(`${JSON.stringify({ arguments: process.argv.slice(2), cwd: process.env.PWD })}\n`)
const answer = await json(socket).catch(() => ({ error: 'The operation has ended.' }))
const { text = '', error } = answer as { text?: string; error?: string }
process.stdout.write(text)
if (error !== undefined) {
  console.error(`ctx: ${error}`)
  process.exitCode = 1
}
