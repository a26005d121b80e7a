// Records the real ansible-playbook's answers for the cases named, or for all. See test/keys/README.md.
import fs from 'node:fs'
import { execa } from 'execa'
import pMap from 'p-map'
import { cleanEnv } from '../support/command.js'
import { answerFile, answerOf, caseNames, openCase } from '../support/recorded/playbook-keys.js'

const LEGACY = '--legacy-templating'
// A case that forgets its local connection must not reach for another machine.
const env = { ...cleanEnv, LC_ALL: 'C.UTF-8', ANSIBLE_SSH_EXECUTABLE: 'false' }

async function record(name) {
  const { cwd, args } = openCase(name)
  const program = args.includes(LEGACY) ? process.env.LEGACY_ANSIBLE_PLAYBOOK : 'ansible-playbook'
  if (!program) throw new Error(`${name} needs ansible-core 2.17: set LEGACY_ANSIBLE_PLAYBOOK to its ansible-playbook.`)
  const run = await execa(
    program,
    args.filter(arg => arg !== LEGACY),
    { cwd, env, extendEnv: false, reject: false, input: '' },
  )
  if (run.exitCode === undefined) throw run
  fs.writeFileSync(answerFile(name), `${JSON.stringify(answerOf(run, cwd), null, 2)}\n`)
  console.log(name, run.exitCode, run.exitCode ? run.stderr : '')
}

await pMap(process.argv.length > 2 ? process.argv.slice(2) : caseNames(), record, { concurrency: 2 })
