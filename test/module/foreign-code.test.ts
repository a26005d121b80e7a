import t from 'tap'
import { guarded } from '../../src/module/foreign-code.js'
import { cleanEnv } from '../support/command.js'
import { newRuntime } from '../support/modules.js'
import { kubeconfigFor } from '../support/servers/relay.js'

const { signal } = new AbortController()

/** Asks a question as the worker would, and gives its answer or the reason why the plugin was stopped. */
async function ask(mode, question, args) {
  const runtime = newRuntime()
  const settings = { env: cleanEnv, mode, cwd: '/', signal, files: runtime.filesFor({ cwd: '/' }, mode) }
  const answer = await guarded(runtime, settings, guard => {
    const stopped = new Promise(resolve => guard.signal.addEventListener('abort', resolve))
    return Promise.race([guard.answers[question](args), stopped])
  }).catch(error => error.message)
  const holdsBack = runtime.reactions.awaitAll(signal) !== undefined
  await runtime.close()
  return { answer, holdsBack }
}

const program = words => ({ words, kubeconfig: null, cwd: '/' })

t.test('only a plugin that writes to a cluster holds back what follows', async t => {
  t.equal((await ask('off', 'willWrite', {})).holdsBack, true)
  t.equal((await ask('off', 'willRun', program(['kubectl', 'apply', '-f', '-']))).holdsBack, true)
  t.equal((await ask('off', 'willRun', program(['kubectl', 'get', 'pods']))).holdsBack, false)
})

t.test('in check mode a program keeps all of its words but the kubeconfig', async t => {
  const file = kubeconfigFor('https://127.0.0.1:1')
  for (const [words, expected = words] of [
    [['helm', 'template', '-s', 'a.yaml', 'my chart']],
    [['kubectl', '--kubeconfig', '/missing file', 'get', '']],
    [
      ['kubectl', `--kubeconfig=${file}`, 'get'],
      ['kubectl', '--kubeconfig=GUARDED', 'get'],
    ],
    [
      ['sh', '-c', `KUBECONFIG='${file}' oc get; ls`],
      ['sh', '-c', "KUBECONFIG='GUARDED' oc get; ls"],
    ],
    [
      ['sh', '-c', `KUBECONFIG=${file} oc get; ls`],
      ['sh', '-c', 'KUBECONFIG=GUARDED oc get; ls'],
    ],
    [[`helm list --kubeconfig "${file}" -A`], ['helm list --kubeconfig "GUARDED" -A']],
  ]) {
    const { answer } = await ask('forecast', 'willRun', program(words))
    t.strictSame(
      answer.words.map(word => word.replace(/\/[\w/.-]+\/named-0/, 'GUARDED')),
      expected,
    )
  }
  for (const words of [
    ['oc login -u me'],
    ['kubectl', '-s', 'https://127.0.0.1:1'],
    ['helm', 'ls', '--kube-apiserver=x'],
  ])
    t.equal(
      (await ask('forecast', 'willRun', program(words))).answer,
      'It runs a program that logs in or names a server, which check mode cannot guard.',
    )
})
