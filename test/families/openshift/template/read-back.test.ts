import t from 'tap'
import { markerFor } from '../../../../src/families/openshift/template/markers.js'
import { readBack } from '../../../../src/families/openshift/template/read-back.js'

const P = { name: 'P', generate: 'expression', from: '[a-z]{8}', value: '' }

/** Each copy is the template's text now, with % for the parameter, and the live text. */
function verdict(...copies) {
  const pairs = copies.map(([text, live]) => ({
    marked: { data: { text: text.replaceAll('%', markerFor(P)) } },
    live: { data: { text: live } },
  }))
  const { values, unreadable, ambiguous } = readBack([P], pairs)
  return unreadable.length ? 'unreadable' : `${ambiguous.length ? 'ambiguous ' : ''}${values.get('P') ?? 'draw'}`
}

t.test('text that left the template never joins the value in silence', async t => {
  t.equal(verdict(['pw=%;db=x', 'pw=qwertyui;pool=no;db=x']), 'qwertyui')
  t.equal(verdict(['-p % -h x', '-p qwertyui -v -h x']), 'qwertyui')
  t.equal(verdict(['pw=%\nb=2', 'pw=qwertyui\na=1\nb=2']), 'qwertyui')
  t.equal(verdict(['?pw=%', '?pw=qwertyui&ssl=1']), 'unreadable')
  t.equal(verdict(['%', 'user:qwertyui']), 'ambiguous user:qwertyui')
})

t.test('another copy decides an uncertain value, either way', async t => {
  t.equal(verdict(['%', 'user:qwertyui'], ['%', 'qwertyui']), 'qwertyui')
  t.equal(verdict(['?pw=%', '?pw=qwertyui&ssl=1'], ['a=%;', 'a=qwertyui;']), 'qwertyui')
  t.equal(verdict(['%', 'qwertyui-2'], ['a=%;', 'a=qwertyui-2;']), 'qwertyui-2')
})

t.test('a value that was given once is kept, whatever its form', async t => {
  t.equal(verdict(['%', 'two\nlines']), 'two\nlines')
  t.equal(verdict(['pw=%;x=1', 'pw=ab cd;x=1']), 'ab cd')
  t.equal(verdict(['x=2\npw=%\ny=2', 'x=1\npw=Given-1\ny=1']), 'Given-1')
  t.equal(verdict(['[a]\npw=%\n[c]', '[a]\npw=One\n[b]\npw=Two']), 'unreadable')
})

t.test('a blank is no value', async t => {
  t.equal(verdict(['%', '']), 'draw')
  t.equal(verdict(['pw=%;', 'pw=;']), 'draw')
  t.equal(verdict(['%', ''], ['pw=%;', 'pw=qwertyui;']), 'qwertyui')
})
