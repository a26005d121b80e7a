import fc from 'fast-check'
import t from 'tap'
import { assign, parseAssignments, typedValue } from '../../../src/families/helm/set-values.js'
import { matches } from '../../support/assertions.js'
import { folderWith } from '../../support/command.js'
import { chartFiles, helm } from '../../support/helm.js'
import { callModule } from '../../support/modules.js'

const cwd = folderWith({
  ...chartFiles({ 'values.yaml': 'values: {{ toJson .Values | b64enc }}' }),
  'base.yml': 'list: [{a: 1}, {a: 2}]\nmap: {x: 1, z: on}\nwhole: {old: 1}\n',
  'note.txt': 'two\r\nlines\n',
})
const valuesIn = ({ stdout }) => JSON.parse(Buffer.from(/^values: (.*)/m.exec(stdout)[1], 'base64'))
const run = set_values =>
  callModule('helm_template', { chart_ref: 'chart', values_files: ['base.yml'], set_values }, { cwd })

t.test('set_values gives what helm makes of the same flags', async t => {
  const items = [
    ['literal', 'as.is=a,b\\c={d}'],
    ['string', 'order=string,text=007,texts={1,true},dotted\\.key=a\\,b'],
    ['raw', 'order=raw,yes=TRUE,zero=0,padded=007,minus=-5,plus=+5,float=1.5,empty=,huge=99999999999999999999'],
    ['raw', 'list[1].b=x,list[3]=y,grid[1][1]=z,map.y=a=b,items={a,2,false},none={},spaced=a b,last='],
    ['json', 'order="json",whole={"new": [1, "a,]"]} ,next=2,list[0].c=[true]'],
    ['file', 'note=note.txt'],
  ]
  const flags = items.map(([type, value]) => `--set${type === 'raw' ? '' : `-${type}`}=${value}`)
  const theirs = await helm(['template', 'chart', '--values=base.yml', ...flags], { cwd })
  t.strictSame(valuesIn(await run(items.map(([value_type, value]) => ({ value_type, value })))), valuesIn(theirs))
})

t.test('a raw value is unquoted, as under kubernetes.core', async t => {
  matches(t, valuesIn(await run([{ value: 'a="b c"' }, { value: "'d\\.e=f'" }, { value: "g=it's" }])), {
    a: 'b c',
    'd.e': 'f',
    g: "it's",
  })
})

t.test('a fault names its item, and not its text', async t => {
  for (const value of ['a=b,hunter22', 'a={hunter22', 'a[x]=hunter22', 'a[999999999]=hunter22']) {
    const { msg } = await run([{ value: 'fine=1' }, { value }])
    matches(t, msg, /^In item 2 of set_values: (?!.*hunter22)/)
  }
})

t.test('any escaped key and text come back as they were', async t => {
  const escape = text => text.replace(/[\\.,=[{]/g, '\\$&')
  const property = fc.property(fc.string({ minLength: 1 }), fc.string(), (key, text) => {
    const values = parseAssignments(`${escape(key)}=${escape(text)},z\\ z=1`, 'string', String)
      .slice(0, 1)
      .reduce(assign, {})
    return Object.hasOwn(values, key) && values[key] === text
  })
  t.doesNotThrow(() => fc.assert(property, { seed: 1, numRuns: 300 }))
  t.equal(typedValue('9223372036854775807'), 9223372036854775807n)
})
