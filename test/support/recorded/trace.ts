/**
 * What a run printed, less the wording that is free to differ: each heading, then what became of each host under it, with
 * the message of a task that succeeded. Hosts run side by side, so they are sorted. Left out: `meta`, whose heading
 * Ansible repeats for each host, and the line that sums up a loop whose items have failed.
 */
export function traceOf(stdout) {
  if (stdout.startsWith('\nplaybook:')) return stdout.split('\n').filter(line => line.trim())
  return stdout
    .split(/^(?=(?:PLAY|TASK|RUNNING HANDLER) \[)/m)
    .map(section => [/^([A-Z ]+ \[.*\]) \**$/m.exec(section)?.[1], ...resultsIn(section)])
    .filter(([heading]) => heading && !/\bmeta\]$/.test(heading))
    .map(parts => parts.join(' | ').replace(/(?<= (\S+) failed\b.*) \| \1 fatal/g, ''))
}

const RESULT = /^(ok|changed|skipping|fatal|failed): \[([^\]]+)\](?:.* => (\{\n(?: .*\n)*\})$)?/gm

const resultsIn = section =>
  [...section.matchAll(RESULT)]
    .toSorted((a, b) => a[2].localeCompare(b[2]))
    .map(([, status, host, json]) => `${host} ${status} ${/^(ok|changed)$/.test(status) ? messageIn(json) : ''}`.trim())

function messageIn(json = '{}') {
  const { msg = '' } = JSON.parse(json)
  return typeof msg === 'string' ? msg.replace('All assertions passed', '') : `= ${JSON.stringify(msg)}`
}
