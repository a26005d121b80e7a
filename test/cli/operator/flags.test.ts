import t from 'tap'
import { readCommandLine } from '../../../src/cli/flags/argparse.js'
import { COMMANDS } from '../../../src/cli/grammar.js'
import { FlaggedLog } from '../../../src/cli/operator/logging.js'
import { leaseOf, openEndpoints } from '../../../src/cli/operator/manager.js'
import { settingsOfKind } from '../../../src/cli/operator/per-kind.js'
import { readAnsibleArgs } from '../../../src/cli/operator/play-options.js'
import { parseAddress } from '../../../src/operator/manager/endpoints.js'

const read = line => readCommandLine(line.split(' '), COMMANDS.operator).flags.map(each => each.join('='))

t.test('flags are read as pflag reads them', async t => {
  for (const [line, expected] of [
    ['--leader-elect=false --check=T --once=0', ['no-leader-elect', 'check', 'no-once']],
    ['--enable-leader-election --metrics-addr :1', ['leader-elect', 'metrics-bind-address=:1']],
    ['--ansible-args --tags=a=b --ansible-args=-e=x', ['ansible-args=--tags=a=b', 'ansible-args=-e=x']],
    ['--leader-election-id= --zap-devel', ['leader-election-id=', 'zap-devel']],
  ])
    t.strictSame(read(line), expected, line)
  for (const [line, message] of [
    ['--leader-elect=yes', /takes true or false/],
    ['--watches', /Unknown argument: --watches\./],
    ['--shard', /needs a value/],
    ['--max-concurrent-reconciles=two', /whole number/],
  ])
    t.throws(() => read(line), message)
})

t.test('--ansible-args are the flags of a play', async t => {
  const { tags, skipTags, verbose, check } = readAnsibleArgs(`--tags 'a b' --skip-tags=c -Cvv`)
  t.strictSame([tags, skipTags, verbose, check], [['a b'], ['c'], 2, true])
  t.throws(() => readAnsibleArgs('--step'), /In --ansible-args: .*cannot take --step/)
  t.throws(() => readAnsibleArgs('-J'), /cannot take --ask-vault-password/)
  t.throws(() => readAnsibleArgs('site.yml'), /only flags/)
  t.throws(() => readAnsibleArgs('--tgas a'), /In --ansible-args: Unknown argument/)
})

t.test("a kind's variables beat the flags", async t => {
  const warnings = []
  const settings = env =>
    settingsOfKind(
      { kind: 'App', group: 'lab.example' },
      { 'max-concurrent-reconciles': 2, 'ansible-verbosity': 1 },
      env,
      message => warnings.push(message),
    )
  const as = (runs, verbosity) => ({ limit: { runs, lendsPlaces: false }, verbosity })
  t.strictSame(settings({ WORKER_APP_LAB_EXAMPLE: '3', ANSIBLE_VERBOSITY_APP_LAB_EXAMPLE: '0' }), as(3, 0))
  t.strictSame(settings({ WORKER_APP_LAB_EXAMPLE: '3', MAX_CONCURRENT_RECONCILES_APP_LAB_EXAMPLE: '4' }), as(4, 1))
  t.strictSame(settings({ WORKER_APP_LAB_EXAMPLE: '-1', ANSIBLE_VERBOSITY_APP_LAB_EXAMPLE: '8' }), as(2, 1))
  t.strictSame(warnings, [
    'WORKER_APP_LAB_EXAMPLE is ignored. Set it to a whole number from 1 up.',
    'ANSIBLE_VERBOSITY_APP_LAB_EXAMPLE is ignored. Set it to a whole number from 0 to 7.',
  ])
})

t.test('each share has a Lease of its own', async t => {
  const lease = flags => leaseOf({ 'leader-elect': true, ...flags }, { OPERATOR_NAME: 'old' }, 'own')
  t.strictSame(
    [{}, { shard: '1/3' }, { shard: '3/3', 'leader-election-id': 'new' }].map(flags => lease(flags).name),
    ['old', 'old-1-of-3', 'new-0-of-3'],
  )
  t.throws(() => lease({ 'leader-elect-renew-deadline': '15s' }), /below --leader-elect-lease-duration/)
  t.throws(() => leaseOf({ 'leader-elect': true }, {}, 'own'), /Give --leader-election-id/)
})

t.test('addresses', async t => {
  t.strictSame(
    [':6789', '[::1]:80', 'localhost:0', '0'].map(each => parseAddress(each, 'It')),
    [{ host: undefined, port: 6789 }, { host: '::1', port: 80 }, { host: 'localhost', port: 0 }, undefined],
  )
  for (const bad of ['6789', ':70000', '::1:80']) t.throws(() => parseAddress(bad, 'It'), /no address/)
  const off = { 'health-probe-bind-address': '0', 'metrics-bind-address': '0' }
  await t.rejects(openEndpoints({ ...off, 'metrics-require-rbac': true }), /Add --metrics-secure/)
})

t.test('--zap-log-level', async t => {
  const levelsAt = given => {
    const levels = []
    const log = new FlaggedLog(line => levels.push(JSON.parse(line).level), { 'zap-log-level': given }, {})
    for (const level of ['info', 'warn', 'error']) log.say(level, 'x')
    return levels.join(' ')
  }
  t.strictSame([undefined, '2', 'ERROR'].map(levelsAt), ['info warn error', 'info warn error', 'error'])
  t.throws(() => levelsAt('loud'), /must be one of debug, info, error, panic/)
})
