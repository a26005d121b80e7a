import { execa } from 'execa'
import t from 'tap'
import which from 'which'
import { trueup } from '../support/command.js'

/** Each completes the last of its arguments, and prints FILES where it leaves that to the shell. */
const DRIVERS = {
  bash: script => `compopt() { echo FILES; }\n${script}
    COMP_WORDS=(trueup "$@"); COMP_CWORD=$#; _trueup; printf '%s\\n' "\${COMPREPLY[@]}"`,
  zsh: script => `compdef() { :; }; _files() { echo FILES; }; compadd() { print -l -- \${(M)@[2,-1]:#$words[-1]*}; }
    ${script}\nwords=(trueup "$@"); CURRENT=$#words; _trueup`,
}

const CASES = [
  ['', 'play show run inventory vault operator module doc sandbox collection completion'],
  ['--v', '--version'],
  ['play ', 'FILES'],
  ['play a:b.yml --sh', '--shard'],
  ['play site.yml --no', '--no-forecast'],
  ['play site.yml -i ', 'FILES'],
  ['play site.yml --output ', 'text json'],
  ['play site.yml --conf', '--confirm'],
  ['play site.yml --plan ', 'FILES'],
  ['show ', 'FILES'],
  ['show plan.json --format ', 'text markdown'],
  ['run all -m set_f', 'set_fact'],
  ['run all --tr', '--tree'],
  ['inventory --gr', '--graph'],
  ['inventory --output ', 'FILES'],
  ['vault enc', 'encrypt encrypt_string'],
  ['vault encrypt_string --st', '--stdin-name'],
  ['vault encrypt --st', ''],
  ['vault view ', 'FILES'],
  ['operator --metrics-s', '--metrics-secure'],
  ['operator --watches-file ', 'FILES'],
  ['module --check oc_pro', 'oc_process oc_project'],
  ['module kubernetes.core.k8s_dr', 'kubernetes.core.k8s_drain'],
  ['module k8s ', 'FILES'],
  ['module set_f', ''],
  ['doc set_f', 'set_fact'],
  ['sandbox ', 'up down'],
  ['sandbox up --n', '--no-node --no-openshift'],
  ['sandbox down --dir ', 'FILES'],
  ['collection --d', '--dest'],
  ['completion ', 'bash zsh'],
]

for (const [shell, driver] of Object.entries(DRIVERS)) {
  t.test(shell, { skip: !which.sync(shell, { nothrow: true }) && `there is no ${shell}` }, async t => {
    const { stdout: script } = await trueup(['completion'], { env: { SHELL: `/bin/${shell}` } })
    t.equal((await trueup(['completion', shell])).stdout, script, '$SHELL chooses')
    for (const [line, expected] of CASES) {
      const { stdout } = await execa(shell, ['-c', driver(script), shell, ...line.split(' ')])
      t.equal(stdout.trim().replaceAll('\n', ' '), expected, `trueup ${line}`)
    }
  })
}
