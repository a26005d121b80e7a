import fc from 'fast-check'
import t from 'tap'
import { GrownDict } from '../../src/values/grown-dict.js'
import { renders } from '../support/templating.js'

const KEYS = [...'abcdefgh', 0, 1, null]

function viewOf(dict) {
  const visited = []
  dict.forEach((value, key) => visited.push([key, value]))
  const answers = KEYS.map(key => [dict.has(key), dict.get(key)])
  return JSON.stringify([dict.size, [...dict], [...dict.keys()], [...dict.values()], visited, answers])
}

t.test('however its relatives grow or are altered, each is as a copy would be', async t => {
  const step = fc.tuple(fc.constantFrom('grow', 'grow', 'set', 'delete', 'clear'), fc.nat(), fc.constantFrom(...KEYS))
  const property = fc.property(fc.array(step, { minLength: 10, maxLength: 30 }), steps => {
    const pairs = [[new Map(), new Map()]]
    for (const [n, [action, which, key]] of steps.entries()) {
      const [dict, copy] = pairs.at(-1 - (which % Math.min(pairs.length, 3)))
      if (action !== 'grow') for (const each of [dict, copy]) each[action](key, n)
      else if (!copy.has(key)) pairs.push([new GrownDict(dict, new Map([[key, n]])), new Map([...copy, [key, n]])])
    }
    return pairs.every(([dict, copy]) => viewOf(dict) === viewOf(copy))
  })
  t.doesNotThrow(() => fc.assert(property, { seed: 1, numRuns: 300 }))
})

t.test('large values that are built up are still checked, tidied and kept apart', async t => {
  const big = Object.fromEntries(Array.from({ length: 120 }, (_, n) => [`k${n}`, [n]]))
  const grown = "{% set a = big | combine({'x': 1}) %}"
  await renders(
    t,
    [
      [`${grown}{{ [a | combine({'y': 2}), a | combine({'z': 3}), a] | map('list') | map('last') }}`, ['y', 'z', 'x']],
      [`${grown}{% set b = a | combine({'y': 2}) %}{% set _ = a.update(x=5) %}{{ [a.x, b.x] }}`, [5, 1]],
      [`${grown}{{ a | combine({'y': omit, 'z': (1, 2)}) }}`, { ...big, x: 1, z: [1, 2] }],
      [`${grown}{% set _ = a.k0.append(omit) %}{{ a | combine({'y': 2}) }}`, { ...big, x: 1, y: 2 }],
      [`${grown}{{ a | combine({'y': [missing]}) }}`, /'missing' is undefined/],
      ['{{ (big | list) + [omit] }}', Object.keys(big)],
    ],
    { big },
  )
})
