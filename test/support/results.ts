/** Tasks as the YAML that `onLocalhost` takes. */
export const tasksOf = tasks => tasks.map(task => `- ${JSON.stringify(task)}`).join('\n')

/** The result events of a run with `--output json`. */
export const resultsOf = ({ stdout }) =>
  stdout
    .split('\n')
    .map(line => JSON.parse(line))
    .filter(({ event }) => event === 'result')
