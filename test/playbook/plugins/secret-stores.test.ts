import fs from 'node:fs'
import path from 'node:path'
import { execa } from 'execa'
import t from 'tap'
import which from 'which'
import { isSecretStore } from '../../../src/playbook/plugins/python/secret-stores.js'
import { ansibleEnv, realAnsible, skip, skipUnless } from '../../support/ansible.js'
import { matches } from '../../support/assertions.js'
import { folderWith } from '../../support/command.js'
import { playOn, project, runHere, show } from '../../support/project.js'

async function lacksSops() {
  const missing = ['sops', 'age-keygen'].find(name => !which.sync(name, { path: ansibleEnv.PATH, nothrow: true }))
  if (missing) return `needs the program ${missing}`
  const { stdout } = await realAnsible('ansible-galaxy', ['collection', 'list', 'community.sops'], { reject: false })
  return !stdout.includes('community.sops') && 'needs the collection community.sops'
}
const skipSops = skip || (await lacksSops())

/** A new key, and these files encrypted with it. */
async function encrypted(plain) {
  const cwd = folderWith(plain)
  const options = { cwd, env: ansibleEnv }
  await execa('age-keygen', ['-o', 'key'], options)
  const { stdout: recipient } = await execa('age-keygen', ['-y', 'key'], options)
  const files = {}
  for (const name of Object.keys(plain))
    files[name] = (await execa('sops', ['-e', '--age', recipient, name], options)).stdout
  const env = { ...ansibleEnv, SOPS_AGE_KEY_FILE: path.join(cwd, 'key'), SOPS_DISABLE_VERSION_CHECK: '1' }
  return { files, recipient, env }
}

t.test('what community.sops decrypts reaches tasks, and no diff or message', { skip: skipSops }, async t => {
  const { files, recipient, env } = await encrypted({
    'group_vars/all.sops.yml': "of_group: hidden-1-group\nderived: '{{ word | reverse }}'",
    'host_vars/localhost.sops.json': '{"of_host": "hidden-2-host", "sum": "{{ 1 + 1 }}"}',
    'looked.yml': 'a: hidden-3-lookup',
    'encoded.yml': 'a: hidden-4-encoded',
    'filtered.yml': 'a: hidden-5-filter',
    'loaded.yml': "a: hidden-6-loaded\nb: '{{ 2 + 2 }}'",
  })
  const values = [
    '{{ of_group }} {{ derived }} {{ of_host }}',
    "{{ (lookup('community.sops.sops', 'looked.yml') | from_yaml).a }}",
    "{{ (lookup('community.sops.sops', 'encoded.yml', base64=true) | b64decode | from_yaml).a }}",
    "{{ (lookup('file', 'filtered.yml') | community.sops.decrypt | from_yaml).a }}",
    '{{ kept.a }} {{ kept.b }} {{ rendered.b }} {{ sum }}',
  ].join(' ')
  const play = playOn(
    'localhost',
    { 'community.sops.load_vars': { file: 'loaded.yml', name: 'kept' } },
    { 'community.sops.load_vars': { file: 'loaded.yml', name: 'rendered', expressions: 'evaluate-on-load' } },
    { copy: { dest: '{{ playbook_dir }}/out', content: values } },
    { fail: { msg: values }, ignore_errors: true },
    ...[1, 2].map(() => ({
      'community.sops.sops_encrypt': {
        path: '{{ playbook_dir }}/new.yml',
        age: [recipient],
        content_yaml: { a: 'hidden-7-new' },
      },
    })),
  )
  const run = await runHere(JSON.stringify([{ ...play, vars: { word: 'devired-0-neddih' } }]), {
    files,
    env: { ...env, ANSIBLE_VERBOSITY: '3', ANSIBLE_VARS_ENABLED: 'host_group_vars,community.sops.sops' },
    diff: true,
  })
  t.strictSame([run.status, run.errors], [0, []])
  t.equal(
    fs.readFileSync(path.join(run.cwd, 'out'), 'utf8'),
    'hidden-1-group hidden-0-derived hidden-2-host hidden-3-lookup hidden-4-encoded hidden-5-filter hidden-6-loaded {{ 2 + 2 }} 4 2',
  )
  t.strictSame(run.output.match(/hidden-\d/g), null)
  matches(t, run.output, /\+\*{8} \*{8}/, 'the diff is shown')
  t.strictSame(
    run.results.slice(-2).map(each => each.status),
    ['changed', 'ok'],
  )
  t.equal((await execa('sops', ['-d', 'new.yml'], { cwd: run.cwd, env })).stdout, 'a: hidden-7-new')
})

t.test(
  'load_vars can leave expressions for later',
  { skip: skipSops || (await skipUnless('2.19', '2.20')) },
  async t => {
    const { files, env } = await encrypted({ 'loaded.yml': "late: '{{ word | length }}'" })
    const load = { 'community.sops.load_vars': { file: 'loaded.yml', expressions: 'lazy-evaluation' } }
    const { run } = project({
      ...files,
      'play.yml': [playOn('localhost', load, { set_fact: { word: 'abc' } }, show('late'))],
    })
    t.strictSame((await run(env)).shown, [3])
  },
)

t.test("a secret store's lookup is known by its name, and its answers are masked", { skip }, async t => {
  const stores = 'hashi_vault vault_kv2_get passwordstore onepassword_raw bitwarden secretsmanager_secret tss'.split(
    ' ',
  )
  const others = 'dig vault_list random_string cartesian filetree'.split(' ')
  t.strictSame(
    [...stores, ...others].filter(name => isSecretStore(`/secrets/plugins/lookup/${name}.py`)),
    stores,
  )
  const lookup = `from ansible.plugins.lookup import LookupBase
class LookupModule(LookupBase):
    def run(self, terms, **options):
        return [{'data': {'dsn': terms[0] + '-4nswer'}}]`
  const msg = "{{ lookup('passwordstore', 'one').data.dsn }} {{ lookup('cmdb', 'two').data.dsn }}"
  const { run } = project({
    'lookup_plugins/passwordstore.py': lookup,
    'lookup_plugins/cmdb.py': lookup,
    'play.yml': [playOn('localhost', { fail: { msg } })],
  })
  t.strictSame((await run(ansibleEnv)).shown, ['******** two-4nswer'])
})
