import { createHash, randomBytes } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import t from 'tap'
import { contains, matches } from '../../support/assertions.js'
import { folderWith } from '../../support/command.js'
import { container, startRealNode } from '../../support/servers/real-node.js'

const { skip, call, runPod, shell } = await startRealNode()
const cp = (args, options) => call('k8s_cp', { namespace: 'default', pod: 'box', ...args }, options)
const from = (remote_path, local_path, more) => ({ state: 'from_pod', remote_path, local_path, ...more })

if (!skip) {
  await Promise.all([
    runPod('box', { containers: [container('main')] }),
    runPod('user', { containers: [container('main')], securityContext: { runAsUser: 1000650000 } }),
    runPod('bare', { containers: [container('main')] }),
    runPod(
      'starting',
      { initContainers: [container('init')], containers: [container('main')] },
      status => status.initContainerStatuses?.[0].started,
    ),
  ])
  await shell('bare', 'cd /bin; rm tar')
}

const filesIn = folder =>
  Object.fromEntries(
    fs
      .readdirSync(folder, { recursive: true })
      .filter(name => fs.lstatSync(path.join(folder, name)).isFile())
      .map(name => [name, fs.readFileSync(path.join(folder, name), 'latin1')]),
  )

/** Check, run, run again. That the run still has the same to do shows that the check stored nothing. */
async function converges(t, args, options) {
  const check = await cp(args, { ...options, check: true })
  const run = await cp(args, options)
  t.strictSame([run.failed, run.changed, run.warnings], [undefined, true, check.warnings], 'the run changes', { run })
  t.strictSame([check.changed, check.diff], [true, run.diff], 'as forecast')
  const again = await cp(args, options)
  t.strictSame([again.failed, again.changed], [undefined, false], 'running again changes nothing', { again })
  return run
}

const ODD_NAMES = [
  'a b',
  "it's",
  '$(touch x)',
  '-rf',
  '*',
  '.hidden',
  '..two',
  'line\nbreak',
  'back\\slash',
  'é',
  '__proto__',
  'n'.repeat(200),
]

t.test('a tree goes there and back, whatever its names and bytes', { skip }, async t => {
  const bytes = randomBytes(300_000)
  const source = folderWith({
    ...Object.fromEntries(ODD_NAMES.map(name => [`sub dir/${name}`, name])),
    bytes,
    empty: '',
  })
  const remote = `/tmp/new/it's "$(id)" *`
  await converges(t, { local_path: source, remote_path: remote })
  contains(t, await shell('box', 'sha1sum /tmp/new/*/bytes'), createHash('sha1').update(bytes).digest('hex'))
  const back = path.join(folderWith(), 'deep/back')
  await converges(t, from(remote, back))
  t.strictSame(filesIn(back), filesIn(source))
})

t.test('to_pod sends only what differs: content, mode, owner or link', { skip }, async t => {
  const source = folderWith({ same: 'a', text: 'a', mode: 'a', owner: 'a' })
  fs.symlinkSync('same', `${source}/link`)
  fs.mkdirSync(`${source}/empty`)
  const args = { local_path: `${source}/`, remote_path: '/srv' }
  await cp(args)
  await shell(
    'box',
    'cd /srv; printf b >text; chmod 700 mode; chown 5 owner; ln -sf text link; touch extra; rmdir empty',
  )
  t.equal(
    (await cp({ ...args, no_preserve: true }, { check: true })).diff.prepared,
    'copied: /srv/empty\ncopied: /srv/link\ncopied: /srv/text',
  )
  t.strictSame((await converges(t, args)).diff.prepared.match(/\w+$/gm), ['empty', 'link', 'mode', 'owner', 'text'])
  t.equal(
    await shell('box', 'cd /srv; cat text; readlink link; stat -c %a:%u mode owner; ls extra'),
    'asame\n644:0\n644:0\nextra',
  )
})

t.test('a source goes inside a folder that is there', { skip }, async t => {
  const cwd = folderWith({ 'site/index': 'a', 'out/other': '' })
  await shell('box', 'mkdir /in')
  await converges(t, { local_path: 'site', remote_path: '/in' }, { cwd })
  await converges(t, { local_path: 'site/index', remote_path: 'in/' }, { cwd })
  t.equal(await shell('box', 'find /in -type f | sort'), '/in/index\n/in/site/index')
  await converges(t, from('/in', 'out'), { cwd })
  await cp(from('/in/site/', 'out'), { cwd })
  await cp(from('/etc/passwd', 'out'), { cwd })
  t.strictSame(Object.keys(filesIn(`${cwd}/out`)).sort(), ['in/index', 'in/site/index', 'index', 'other', 'passwd'])
})

t.test('content makes a private file, and keeps the mode and owner of an old one', { skip }, async t => {
  const run = await converges(t, { content: 'hunter2', remote_path: '/tmp/text' })
  t.equal(run.result, 'Content successfully copied into /tmp/text on remote Pod')
  t.equal(await shell('box', 'cd /tmp; cat text; stat -c %a text; chown 7 text; chmod 755 text'), 'hunter2600')
  t.equal((await cp({ content: '', remote_path: '/tmp/text' })).changed, true)
  t.equal(await shell('box', 'stat -c %a:%u:%s /tmp/text'), '755:7:0')
})

t.test('a container that is not root converges, and reports what it may not touch', { skip }, async t => {
  const source = folderWith({ script: '#!/bin/sh', text: 'a' })
  await converges(t, { pod: 'user', local_path: source, remote_path: '/tmp/mine' })
  t.equal(await shell('user', 'stat -c %a:%u /tmp/mine/script; chmod 0 /tmp/mine/text'), '755:1000650000')
  matches(t, await cp({ pod: 'user', content: 'a', remote_path: '/etc/no' }), {
    failed: true,
    changed: false,
    msg: /Permission denied/,
  })
  const local = folderWith()
  matches(t, await cp(from('/tmp/mine', local, { pod: 'user' })), { failed: true, msg: /text: Permission denied/ })
  t.strictSame(fs.readdirSync(local), [], 'a download that fails leaves no part')
})

t.test('from_pod takes regular files, and replaces each in one step', { skip }, async t => {
  await shell('bare', 'mkdir /d /none; printf new >/d/file; ln -s /etc /d/link; mkfifo /d/pipe')
  const local = folderWith({ file: 'old' })
  fs.chmodSync(`${local}/file`, 0o640)
  const reader = fs.openSync(`${local}/file`)
  const run = await converges(t, from('/d/', local, { pod: 'bare' }))
  matches(t, run.warnings, [/not regular files: link, pipe/])
  t.strictSame(
    [fs.readFileSync(reader, 'utf8'), fs.readdirSync(local), filesIn(local)],
    ['old', ['file'], { file: 'new' }],
  )
  t.equal(fs.statSync(`${local}/file`).mode & 0o777, 0o640)
  matches(t, await cp(from('/none', local, { pod: 'bare' })), { changed: false, warnings: [/No file found/] })
  matches(t, await cp({ pod: 'bare', content: 'a', remote_path: '/d/file' }), {
    failed: true,
    msg: /"tar": executable file not found/,
  })
})

t.test('nothing from a pod lands outside the destination', { skip }, async t => {
  const top = folderWith({ 'dest/keep': '', 'outside/file': 'mine' })
  const before = filesIn(top)
  fs.symlinkSync('../outside', `${top}/dest/sub`)
  await shell('bare', 'mkdir -p /e/sub; echo a >/e/first; echo a >/e/sub/file')
  matches(t, await cp(from('/e/', `${top}/dest`, { pod: 'bare' })), {
    failed: true,
    changed: false,
    msg: /leads out of/,
  })
  fs.rmSync(`${top}/dest/sub`)

  // This container's sh answers with names of its own choosing.
  const answer = String.raw`b=$(sed -n 's/^boundary=\([^ ]*\).*/\1/p'); printf %s d $b $b "f$(cat /name)" $b theirs $b e $b $b`
  await runPod('odd', { containers: [container('main', '', { env: [{ name: 'PATH', value: '/odd:/bin' }] })] })
  const write = (remote_path, content) => cp({ pod: 'odd', remote_path, content })
  await write('/tmp/sh', `#!/bin/sh\n${answer}\n`)
  await shell('odd', 'mkdir /odd; cp /tmp/sh /odd/sh; chmod 755 /odd/sh')
  for (const name of ['../outside/file', `${top}/outside/file`, 'a/../../outside/file']) {
    await call('k8s_exec', { namespace: 'default', pod: 'odd', command: `/bin/sh -c 'echo ${name} >/name'` })
    matches(t, await cp(from('/e/', `${top}/dest`, { pod: 'odd' })), { failed: true, msg: /which is not inside/ })
  }
  t.strictSame(filesIn(top), before)
})

t.test('it says what is wrong, and writes nothing', { skip }, async t => {
  const cwd = folderWith({ file: 'a', 'folder/etc': 'a' })
  const text = { content: 'a', remote_path: '/tmp/a' }
  for (const [args, msg] of [
    [{ local_path: 'absent', remote_path: '/tmp' }, /^absent does not exist in local filesystem$/],
    [from('/absent', 'x'), /^\/absent does not exist in remote pod filesystem$/],
    [from('/etc', 'file'), /file is not a folder/],
    [from('/etc/passwd', 'absent/x'), /Cannot write/],
    [from('/dev/null', 'x'), /device/],
    [{ ...text, state: 'from_pod' }, /missing: local_path/],
    [{ ...text, remote_path: '/tmp' }, /should not be an existing directory/],
    [{ local_path: 'folder/', remote_path: '/' }, /^\/etc is a folder in the Pod/],
    [{ local_path: 'folder', remote_path: '/etc/passwd' }, /not a folder in the Pod/],
    [{ ...text, pod: 'nobody' }, /not found/],
    [{ ...text, container: 'other' }, /^Pod has no container other$/],
    [{ ...text, pod: 'starting' }, /^Pod contains more than 1 container/],
    [{ ...text, pod: 'starting', container: 'main' }, /^Pod container main is not started$/],
  ])
    matches(t, await cp(args, { cwd }), { failed: true, changed: false, msg })
  t.equal((await cp({ ...text, pod: 'starting', container: 'init' })).changed, true, 'an init container takes files')
})
