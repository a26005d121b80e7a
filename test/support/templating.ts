import { Templar } from '../../src/templating/templar.js'
import { messageOf } from '../../src/values/input-error.js'
import { toJson } from '../../src/values/json.js'
import { Template } from '../../src/values/value.js'
import { readPlaybookYaml } from '../../src/yaml/playbook.js'
import { matches } from './assertions.js'

/** Templating over variables given as YAML or as data, with `files` to include and a `count` lookup. */
export function templarFor(variables = {}, { files = {}, ...settings } = {}) {
  const authored = new Set()
  const dict = readPlaybookYaml(typeof variables === 'string' ? variables : JSON.stringify(variables), 'vars.yml', {
    authored,
  })
  let count = 0
  const host = {
    isAuthored: text => authored.has(text),
    lookup: async name => [name === 'count' ? ++count : null],
    plugin: () => undefined,
    load: name => (name in files ? { file: name, text: files[name] } : undefined),
    warn: () => undefined,
    ...settings,
  }
  return new Templar({ get: name => dict.get(name), names: () => dict.keys() }, host)
}

export const render = async (text, variables, settings) =>
  toJson(await templarFor(variables, settings).resolve(new Template(text)))

/** Checks rows of `[template, expected]`. A regular expression expects a failure with such a message. */
export async function renders(t, rows, variables, settings) {
  for (const [text, expected] of rows) {
    const got = await render(text, variables, settings).catch(error => ({ error: messageOf(error) }))
    if (expected instanceof RegExp) matches(t, got, { error: expected }, text)
    else t.strictSame(got, expected, text)
  }
}
