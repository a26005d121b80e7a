import os from 'node:os'
import t from 'tap'
import { dateTimeFacts } from '../../../src/families/builtin/facts/date-time.js'
import { distributionFacts } from '../../../src/families/builtin/facts/distribution.js'
import { mountFacts } from '../../../src/families/builtin/facts/mounts.js'
import { virtualFacts } from '../../../src/families/builtin/facts/virtual.js'
import { matches } from '../../support/assertions.js'
import { folderWith } from '../../support/command.js'
import { callModule } from '../../support/modules.js'

const setup = (args, options = {}) => callModule('setup', { fact_path: '/nonexistent', ...args }, options)
const namesOf = async args => Object.keys(Object(await setup(args)).ansible_facts)

t.test('the facts describe this machine, in check mode too', async t => {
  matches(t, await setup({}, { check: true, env: { COLOUR: 'red' } }), {
    changed: false,
    ansible_facts: {
      ansible_env: { COLOUR: 'red' },
      ansible_system: os.type(),
      ansible_nodename: os.hostname(),
      ansible_user_uid: process.getuid?.(),
      ansible_memtotal_mb: Math.floor(os.totalmem() / 2 ** 20),
      module_setup: true,
    },
  })
})

t.test('filter and gather_subset', async t => {
  t.strictSame(await namesOf({ filter: 'ansible_kernel*' }), ['ansible_kernel', 'ansible_kernel_version'])
  t.strictSame(await namesOf({ filter: ['os_family'] }), ['ansible_os_family'])
  t.strictSame(await namesOf({ gather_subset: '!all,!min,env' }), ['ansible_env', 'gather_subset', 'module_setup'])
  const filter = ['default_ipv4', 'memtotal_mb', 'env']
  t.strictSame(await namesOf({ gather_subset: '!all', filter }), ['ansible_env'])
  t.strictSame(await namesOf({ gather_subset: 'network', filter }), ['ansible_default_ipv4', 'ansible_env'])
  t.strictSame(await namesOf({ gather_subset: 'all,!network', filter }), ['ansible_memtotal_mb', 'ansible_env'])
  matches(t, await setup({ gather_subset: 'netwrok' }), { failed: true, msg: /Bad subset 'netwrok'/ })
  matches(t, await setup({ gather_subset: 'devices' }), { warnings: [/'devices' are not supported/] })
})

t.test('local facts', async t => {
  const fact_path = folderWith({
    'a.fact': '{"n": 1}',
    'b.fact': '# about\r\n[main]\r\nKey = a=b\r\n',
    'c.fact': '#!/bin/sh\necho [2]',
    'd.fact': 'nonsense',
    'e.fact': '[DEFAULT]\nd=1\n[s]\nK = a\n  b\np=5%%\n',
  })
  const result = await setup({ fact_path })
  matches(t, result, { ansible_facts: { ansible_local: { a: { n: 1 }, b: { main: { key: 'a=b' } }, c: [2] } } })
  t.strictSame(result.ansible_facts.ansible_local.e, { s: { k: 'a\nb', p: '5%', d: '1' } }, 'as configparser reads it')
  matches(t, result, { warnings: [/d\.fact.*before any \[section\]\. It is not JSON either/] })
})

t.test('date_time is local, but for its ISO 8601 forms', async t => {
  process.env.TZ = 'EST5EDT'
  matches(t, dateTimeFacts(new Date('2023-01-02T03:04:05.678Z')).date_time, {
    date: '2023-01-01',
    time: '22:04:05',
    weekday: 'Sunday',
    weeknumber: '00',
    epoch: '1672628645',
    iso8601: '2023-01-02T03:04:05Z',
    iso8601_basic: '20230101T220405678000',
    tz: 'EST',
    tz_dst: 'EDT',
    tz_offset: '-0500',
  })
  matches(t, dateTimeFacts(new Date('2023-07-03T12:00Z')).date_time, { tz: 'EDT', weeknumber: '27' })
})

t.test('distributions', async t => {
  const facts = text =>
    Object.values(distributionFacts(file => (file === '/etc/os-release' ? text : ''), 'Linux')).slice(0, 5)
  t.strictSame(facts('ID="rhel"\nID_LIKE="fedora"\nVERSION="9.4 (Plow)"\nVERSION_ID="9.4"'), [
    'RedHat',
    '9.4',
    '9',
    'Plow',
    'RedHat',
  ])
  t.strictSame(facts('ID=ubuntu\nID_LIKE=debian\nVERSION_ID="24.04"\nVERSION_CODENAME=noble'), [
    'Ubuntu',
    '24.04',
    '24',
    'noble',
    'Debian',
  ])
  t.strictSame(facts('ID=alpine\nVERSION_ID=3.20.1'), ['Alpine', '3.20.1', '3', 'NA', 'Alpine'])
})

t.test('the innermost virtualization is the type', async t => {
  const facts = files => Object.values(virtualFacts(file => files[file]))
  const cloud = { '/sys/devices/virtual/dmi/id/sys_vendor': 'Google' }
  t.strictSame(facts({}), ['NA', 'NA', [], []])
  t.strictSame(facts({ '/dev/kvm': '' }), ['kvm', 'host', [], ['kvm']])
  t.strictSame(facts(cloud), ['kvm', 'guest', ['kvm'], []])
  t.strictSame(facts({ ...cloud, '/.dockerenv': '' }), ['docker', 'guest', ['docker', 'container', 'kvm'], []])
  t.strictSame(facts({ '/proc/1/environ': 'A=b\0container=podman' }), ['podman', 'guest', ['podman', 'container'], []])
})

t.test('mounts are those of devices and servers', async t => {
  const { mounts } = mountFacts('proc /proc proc rw 0 0\n/dev/x / ext4 rw 0 1\nnas:/a /my\\040files nfs ro 0 0')
  const nfs = { mount: '/my files', device: 'nas:/a', fstype: 'nfs', options: 'ro', dump: 0, passno: 0, uuid: 'N/A' }
  matches(t, mounts, [{ mount: '/', passno: 1 }, nfs])
  t.strictSame(Object(mounts)[1], nfs, 'a server is not asked for sizes')
  t.ok(Object(mounts)[0].size_total > 0)
})
