import { isDeepStrictEqual } from 'node:util'
import t from 'tap'
import { InputError } from '../../src/values/input-error.js'
import { readKey } from '../support/recorded/keys.js'
import { render } from '../support/templating.js'

process.env.TZ = 'UTC'

/** The keys use no lookup but `vars`. */
const lookup = async (_, [name], options, engine) => [
  await engine.deep(engine.variables.get(name) ?? options.get('default')),
]

async function answer({ template, vars }) {
  try {
    return { expect: await render(template, vars, { lookup }) }
  } catch (error) {
    if (!(error instanceof InputError)) throw error
    return { error: true }
  }
}

for (const key of ['expressions.jsonl', 'filters.jsonl']) {
  t.test(`templates give the answers recorded in ${key}`, async t => {
    const rows = readKey(key)
    const wrong = []
    for (const row of rows) {
      const [got, wanted] = [await answer(row), row.ours ?? (row.error ? { error: true } : { expect: row.expect })]
      if (!isDeepStrictEqual(got, wanted)) wrong.push({ template: row.template, got, wanted })
    }
    t.ok(rows.length > 500, 'the key was read')
    t.strictSame(wrong, [])
  })
}
