import t from 'tap'
import { loadSettings } from '../../../src/playbook/settings/settings.js'
import { profileRoles, profileTasks, timer } from '../../../src/report/callbacks/timing.js'
import { folderWith } from '../../support/command.js'

process.env.TZ = 'UTC'

const task = (name, role?) => {
  const details = { identity: {}, spelling: 'command', role }
  return { event: 'task', task: { name, details: () => details } }
}
const [short, long] = [task('short'), task('web : long', 'web')]

/** `short` takes 1 s twice, and `long` an hour and 1.5 s. */
function linesOf(callback, env = {}) {
  const cwd = folderWith({ 'ansible.cfg': '' })
  let [now, text] = [Date.UTC(2026, 0, 2), '']
  const { config } = loadSettings(env, cwd)
  const listen = callback({ out: more => (text += more), width: 80, verbosity: 0, config, clock: () => now })
  for (const [event, ms] of [
    [short, 1000],
    [long, 3_601_500],
    [short, 1000],
    [{ event: 'recap' }, 0],
  ]) {
    listen(event)
    now += ms
  }
  return text.split('\n').flatMap(line => line.trimEnd().replace(/([-=~*])\1{3,}/, '$1$1') || [])
}

t.strictSame(linesOf(profileTasks), [
  'Friday 02 January 2026  00:00:00 +0000 (0:00:00.000)       0:00:00.000 **',
  'Friday 02 January 2026  00:00:01 +0000 (0:00:01.000)       0:00:01.000 **',
  'Friday 02 January 2026  01:00:02 +0000 (1:00:01.500)       1:00:02.500 **',
  'TASKS RECAP **',
  'Friday 02 January 2026  01:00:03 +0000 (0:00:01.000)       1:00:03.500 **',
  '==',
  'web : long -- 3601.50s',
  'short -- 2.00s',
])

const least = {
  PROFILE_TASKS_SUMMARY_ONLY: '1',
  PROFILE_TASKS_SORT_ORDER: 'ascending',
  PROFILE_TASKS_TASK_OUTPUT_LIMIT: '1',
}
t.strictSame(linesOf(profileTasks, least).slice(2), ['==', 'short -- 2.00s'])
t.throws(
  () => linesOf(profileTasks, { PROFILE_TASKS_TASK_OUTPUT_LIMIT: 'many' }),
  /OUTPUT_LIMIT must be a whole number/,
)

t.strictSame(linesOf(profileRoles, { PROFILE_ROLES_SUMMARY_ONLY: '1' }).slice(3), [
  'web -- 3601.50s',
  'command -- 2.00s',
  '~~',
  'total -- 3603.50s',
])
t.strictSame(linesOf(timer), ['PLAYBOOK RECAP **', 'Playbook run took 0 days, 1 hours, 0 minutes, 3 seconds'])
