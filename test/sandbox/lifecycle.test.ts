import { createHash } from 'node:crypto'
import { once } from 'node:events'
import fs from 'node:fs'
import http from 'node:http'
import path from 'node:path'
import { text } from 'node:stream/consumers'
import { execa } from 'execa'
import t from 'tap'
import which from 'which'
import { freePorts } from '../../src/sandbox/control-plane.js'
import { ETCD_VERSION } from '../../src/sandbox/download.js'
import { sandboxFiles } from '../../src/sandbox/folders.js'
import { PROGRAMS, ensurePrograms } from '../../src/sandbox/programs.js'
import { lacks, matches } from '../support/assertions.js'
import { eventually, folderWith, processesNaming, trueup } from '../support/command.js'
import { directTo } from '../support/servers/relay.js'

t.test('up and down touch nothing else, and leave no process', async t => {
  const dir = folderWith({ kubeconfig: 'mine' })
  const sandbox = (...args) =>
    trueup(['sandbox', ...args, '--dir', dir], { env: { KUBECONFIG: path.join(dir, 'kubeconfig') } })
  t.teardown(() => sandbox('down'))
  const { stdout: kubeconfig } = await sandbox('up', '--no-node', '--no-openshift')
  const second = await sandbox('up')
  t.equal(second.stdout, kubeconfig, 'a second up gives the same one')
  matches(t, second.stderr, /already running, with no node and without OpenShift's kinds/)
  t.equal(fs.statSync(kubeconfig).mode & 0o077, 0)
  t.strictSame(JSON.parse(await text(await directTo(kubeconfig)('/api/v1/nodes'))).items, [])
  for (const url of ['/apis', '/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations'])
    lacks(t, await text(await directTo(kubeconfig)(url)), /openshift/)

  const apiServer = `--secure-port=${/127.0.0.1:(\d+)/.exec(fs.readFileSync(kubeconfig, 'utf8'))[1]}`
  const { home } = sandboxFiles(dir)
  const socket = /--etcd-servers=unix:\/\/(\S+)/.exec((await processesNaming(apiServer))[0])[1]
  t.ok(fs.statSync(path.join(home, socket)).isSocket(), 'etcd is behind a socket')
  t.equal(fs.statSync(home).mode & 0o077, 0, 'in a folder that only its owner can enter')
  const etcd = `--name=etcd-${apiServer.split('=')[1]}`
  lacks(t, (await processesNaming(etcd))[0], /http|tcp/, 'and has no port')
  t.equal((await sandbox('down')).exitCode, 0)
  t.strictSame(
    [...(await processesNaming(dir)), ...(await processesNaming(etcd)), ...(await processesNaming(apiServer))],
    [],
  )
  t.strictSame([fs.readdirSync(dir), fs.readFileSync(path.join(dir, 'kubeconfig'), 'utf8')], [['kubeconfig'], 'mine'])
  matches(t, await sandbox('down'), { exitCode: 0, stderr: /No sandbox was running/ })
})

t.test('a folder that cannot serve is named', async t => {
  const cwd = folderWith({ file: '' })
  const sandbox = (verb, dir) => trueup(['sandbox', verb, '--dir', dir], { cwd })
  matches(t, await sandbox('up', 'file'), { exitCode: 1, stderr: /Cannot make the sandbox's folder in file.*--dir/ })
  matches(t, await sandbox('up', 'a:b'), { exitCode: 1, stderr: /KUBECONFIG cannot hold/ })
  matches(t, await sandbox('down', 'file'), { exitCode: 0, stderr: /No sandbox was running/ })
})

t.test("a user's own folder of the same name is left alone", async t => {
  const dir = folderWith({ 'trueup-sandbox/site.yml': 'mine' })
  for (const verb of ['up', 'down'])
    matches(t, await trueup(['sandbox', verb, '--dir', dir]), { exitCode: 1, stderr: /is not a sandbox's folder/ })
  t.strictSame(fs.readdirSync(sandboxFiles(dir).home), ['site.yml'])
})

t.test('a sandbox stops when a later one takes over its folder', async t => {
  const idle = '#!/bin/sh\nexec sleep 120'
  const dir = folderWith({ 'bin/etcd': idle, 'bin/kube-apiserver': idle })
  const up = trueup(['sandbox', 'up', '--dir', dir], { env: { PATH: `${dir}/bin:${process.env.PATH}` } })
  const { control } = sandboxFiles(dir)
  await eventually(() => fs.existsSync(control) && fs.readFileSync(control, 'utf8'))
  fs.writeFileSync(control, JSON.stringify({ token: 'another' }))
  matches(t, await up, { exitCode: 1, stderr: /It was stopped/ })
})

t.test('a program that fails is quoted, and the others are stopped', async t => {
  const dir = folderWith({ 'bin/etcd': '#!/bin/sh\necho disk is full >&2; exit 1' })
  const run = await trueup(['sandbox', 'up', '--dir', dir], { env: { PATH: `${dir}/bin:${process.env.PATH}` } })
  matches(t, run, { exitCode: 1, stderr: /etcd ended.*disk is full/ })

  const next = await trueup(['module', 'k8s_cluster_info'], { input: '{}', env: { KUBECONFIG: run.stdout, HOME: dir } })
  matches(
    t,
    next.stdout,
    /No kubeconfig was found at \S+did-not-start/,
    'what it printed keeps ~/.kube/config out of use',
  )
})

t.test(
  'missing programs are fetched',
  { skip: process.platform !== 'linux' && 'the releases are for Linux' },
  async t => {
    const platform = `linux-${process.arch === 'x64' ? 'amd64' : process.arch}`
    const release = `etcd-${ETCD_VERSION}-${platform}`
    const archive = (
      await execa('tar', ['-czf', '-', release, platform], {
        cwd: folderWith({ [`${release}/etcd`]: '#!/bin/sh\necho etcd', [`${platform}/helm`]: '#!/bin/sh\necho helm' }),
        encoding: 'buffer',
      })
    ).stdout
    const sum = content => createHash('sha256').update(content).digest('hex')
    let tampered = false
    const server = http.createServer(({ url }, response) => {
      const name = path.basename(url)
      const program = `#!/bin/sh\necho ${name.replace('.sha256', '')}`
      if (name === 'SHA256SUMS') response.end(`${sum('other')}  other.zip\n${sum(archive)}  ${release}.tar.gz\n`)
      else if (name.endsWith('.sha256sum')) response.end(`${sum(archive)}  ${path.parse(name).name}\n`)
      else
        response.end(
          name.endsWith('.sha256') ? sum(program) : name.endsWith('.gz') ? archive : program + (tampered ? '!' : ''),
        )
    })
    await once(server.listen(0, '127.0.0.1'), 'listening')
    t.teardown(() => server.close().closeAllConnections())

    const mirror = `http://127.0.0.1:${server.address().port}`
    const machine = (programs = {}) => {
      const PATH = folderWith(programs)
      for (const tool of ['tar', 'gzip', 'mkdir', 'cp']) fs.symlinkSync(which.sync(tool), path.join(PATH, tool))
      return {
        PATH,
        XDG_CACHE_HOME: folderWith(),
        TRUEUP_KUBERNETES_MIRROR: mirror,
        TRUEUP_ETCD_MIRROR: mirror,
        TRUEUP_HELM_MIRROR: mirror,
      }
    }
    const fetchFor = async (env, said = []) => {
      const programs = await ensurePrograms(PROGRAMS, env, line => said.push(line))
      return Promise.all(Object.values(programs).map(async file => (await execa(file)).stdout))
    }

    const [env, said, saidAgain] = [machine({ kubectl: '#!/bin/sh\necho own', conda: '#!/bin/sh\nexit 1' }), [], []]
    t.strictSame(
      await fetchFor(env, said),
      ['etcd', 'kube-apiserver', 'kube-controller-manager', 'own'],
      'from the releases, when conda fails',
    )
    matches(t, said.join('\n'), /Downloading kube-apiserver.*100%/s)
    await fetchFor(env, saidAgain)
    t.strictSame(saidAgain, [], 'and only once')
    lacks(t, said.join('\n'), /helm/, 'the sandbox does not wait for helm')
    t.equal((await execa((await ensurePrograms(['helm'], env, () => {})).helm)).stdout, 'helm')

    const [closed] = await freePorts(1)
    const proxied = { ...machine(), http_proxy: mirror, TRUEUP_HELM_MIRROR: `http://127.0.0.1:${closed}` }
    t.equal((await execa((await ensurePrograms(['helm'], proxied, () => {})).helm)).stdout, 'helm', 'through a proxy')

    const conda =
      '#!/bin/sh\nmkdir -p "$4/bin"; for p in etcd kube-apiserver kube-controller-manager kubectl; do cp "${0%/*}/stub" "$4/bin/$p"; done'
    t.strictSame(await fetchFor(machine({ mamba: conda, stub: '#!/bin/sh\necho conda' })), Array(4).fill('conda'))

    tampered = true
    const refused = machine()
    await t.rejects(fetchFor(refused), /checksum is not the published one.*install micromamba/s)
    t.strictSame(fs.readdirSync(path.join(refused.XDG_CACHE_HOME, 'trueup'), { recursive: true }), ['bin'])
  },
)
