import fs from 'node:fs'
import path from 'node:path'
import { execa } from 'execa'
import { bin, cleanEnv, eventually, folderWith } from '../../support/command.js'

export const FREE_PORTS = ['--health-probe-bind-address=127.0.0.1:0', '--metrics-bind-address=127.0.0.1:0']

export const link = path.join(folderWith(), 'ansible-operator')
fs.symlinkSync(bin, link)

/** Starts `ansible-operator run`. `lines` parses its log, and so fails on a line that is not JSON. */
export function startOperator(t, args, { cwd, env }) {
  const options = { cwd, env: { ...cleanEnv, ...env }, extendEnv: false, reject: false, all: true, input: '' }
  const child = execa(process.execPath, [link, 'run', ...FREE_PORTS, ...args], options)
  t.teardown(() => (child.kill('SIGKILL'), child))
  let output = ''
  child.all.on('data', chunk => (output += chunk))
  const lines = msg =>
    output
      .split('\n')
      .slice(0, -1)
      .map(line => JSON.parse(line.startsWith('{') ? line : t.fail(output)))
      .filter(line => msg === undefined || line.msg === msg)
  const logged = (msg, fits = _line => true) => eventually(() => lines(msg).find(fits), `the log has ${msg}`)
  const portOf = async serves => (await logged('listening', line => line.serves === serves)).port
  return { child, lines, logged, portOf }
}
