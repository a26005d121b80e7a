import { execSync } from 'node:child_process'
import t from 'tap'
import { checkArguments } from '../../src/module/check-arguments.js'
import { readPlaybookYaml } from '../../src/yaml/playbook.js'

const signature = {
  name: 'demo',
  arguments: {
    name: { type: 'str', aliases: ['title'] },
    count: { type: 'int', default: 1 },
    on_off: { type: 'bool' },
    file: { type: 'path' },
    tags: { type: 'list', elements: 'str' },
    params: { type: 'strings' },
    answer: { type: 'str', choices: ['yes', 'no', 'ask'] },
    token: { type: 'int', secret: true },
    wait: { type: 'dict', options: { type: { type: 'str', required: true } } },
  },
  exclusive: [['name', 'file']],
}
const check = yaml =>
  checkArguments(signature, readPlaybookYaml(yaml, 'f'), {
    env: { HOME: '/home/me', DIR: 'd' },
    markSecret: () => undefined,
  })

t.strictSame(check('{title: 1.0, count: "2", on_off: "no", tags: "a,b", answer: yes, file: null}'), {
  name: '1.0',
  count: 2,
  on_off: false,
  tags: ['a', 'b'],
  answer: 'yes',
})
t.strictSame(check('{file: "~/$DIR/$UNSET", wait: "type=Ready"}'), {
  count: 1,
  file: '/home/me/d/$UNSET',
  wait: { type: 'Ready' },
})
t.strictSame(check(`params: {A: 1.0, B: true, C: [1], D: "it's", E: null}`).params, {
  A: '1.0',
  B: 'true',
  C: '[1]',
  D: "it's",
  E: '',
})
t.equal(check('{file: "~root/x"}').file, execSync('echo ~root/x').toString().trim(), "another user's home")
t.equal(check('{file: "~no.such.user/x"}').file, '~no.such.user/x')
t.throws(() => check('{nmae: a}'), /Unsupported parameters for \(demo\) module: nmae. Did you mean 'name'/)
t.throws(() => check('{constructor: a}'), /Unsupported parameters/)
t.throws(() => check('{count: 1.5}'), /'count' must be a whole number/)
t.throws(() => check('{answer: maybe}'), /one of yes, no, ask, but it is 'maybe'/)
t.throws(() => check('{title: a, file: b}'), /mutually exclusive: name, file/)
t.throws(() => check('{wait: {}}'), /missing required arguments: type/)
t.throws(() => check('{token: hunter2}'), /but it is a str\.$/)
