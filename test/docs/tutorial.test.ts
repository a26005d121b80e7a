// Follows docs/tutorial.md in one shell, on a sandbox of its own, as a reader would.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import { execa } from 'execa'
import t from 'tap'
import { programFolder } from '../../src/sandbox/folders.js'
import { bin, cleanEnv, folderWith, trueup } from '../support/command.js'
import { blocksOf } from '../support/docs.js'

const PAGE = 'docs/tutorial.md'
const END_OF_STEP = '--- end of step ---'

const files = Object.fromEntries(blocksOf(PAGE, 'yaml').map(text => [/^# (\S+)/.exec(text)[1], text]))

/** Each command of the page, and the lines of its output that the page shows. */
const steps = blocksOf(PAGE, 'console')
  .flatMap(block => block.split(/^\$ /m).slice(1))
  .map(step => step.trimEnd().split('\n'))
  .map(([command, ...shown]) => ({ command, shown }))

/** The page shortens a recap to its first two counts. */
const linesOf = output =>
  output.split('\n').map(line => line.replace(/^(\S+) +: (ok=\d+) +(changed=\d+) .*/, '$1 : $2 $3'))

t.test(
  'each command prints what the tutorial shows, the CI job fails only on drift, and the workflow repairs it',
  async t => {
    const [, script] = /script: (.*)/.exec(files['.gitlab-ci.yml'])
    const job = `${script.replace('node /opt/trueup/dist/trueup.cjs', 'trueup')}; echo "exit status $?"`
    const drift = steps.find(({ command }) => command.startsWith('kubectl scale'))
    const jobSteps = [{ command: job, shown: ['exit status 0'] }, drift, { command: job, shown: ['exit status 10'] }]
    const workflow = Array.from(files['.github/workflows/deploy.yml'].matchAll(/run: node \S+ (.*)/g), ([, words]) => ({
      command: `trueup ${words}`,
      shown: words.includes('--plan') ? ['localhost : ok=2 changed=1'] : [],
    }))
    const firstPlan = steps.findIndex(({ command }) => command.includes('--save-plan'))
    const session = steps.toSpliced(firstPlan, 0, ...jobSteps, ...workflow)

    const cwd = folderWith(files)
    const commands = folderWith({ trueup: `#!/bin/sh\nexec '${process.execPath}' '${bin}' "$@"\n` })
    const env = { XDG_CACHE_HOME: folderWith(), PATH: `${commands}:${process.env.PATH}:${programFolder(process.env)}` }
    t.teardown(() => trueup(['sandbox', 'down'], { env }))

    const input = session.map(({ command }) => `${command}\necho "${END_OF_STEP}$?"`).join('\n')
    const { all } = await execa('bash', ['-c', input], {
      cwd,
      env: { ...cleanEnv, ...env },
      extendEnv: false,
      all: true,
    })
    const outputs = Array.from(all.matchAll(new RegExp(`([^]*?)${END_OF_STEP}(\\d+)`, 'g')))

    assert.equal(outputs.length, session.length, all)
    for (const [index, { command, shown }] of session.entries()) {
      const [, output, status] = outputs[index]
      const found = linesOf(output).filter(line => shown.includes(line))
      assert.deepEqual({ status, shown: found }, { status: '0', shown }, `$ ${command}\n${output}`)
    }
    assert.match(fs.readFileSync(`${cwd}/drift.xml`, 'utf8'), /^- {2}replicas: 5$/m)
    assert.match(fs.readFileSync(`${cwd}/plan.md`, 'utf8'), /^- \*\*update\*\* `Deployment shop\/web`/m)
  },
)
