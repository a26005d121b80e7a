import fs from 'node:fs'
import path from 'node:path'
import t from 'tap'
import { kubeconfig } from '../../support/cluster.js'
import { root, trueup } from '../../support/command.js'

// Each case is a play that asserts its own outcome. Its names are fixed, so it needs a cluster that has not seen it.
t.test('every case of test/keys/cluster passes', async t => {
  const cwd = path.join(root, 'test/keys/cluster')
  const plays = fs.readdirSync(cwd).map(name => `${name}/play.yml`)
  const { exitCode, all } = await trueup(['play', ...plays], { cwd, env: { KUBECONFIG: kubeconfig } })
  t.equal(exitCode, 0, 'no play fails', { output: all.slice(-3000) })
  t.equal(all.match(/^PLAY \[/gm).length, plays.length)
})
