import t from 'tap'
import { suggest } from '../../src/values/suggest.js'

const KNOWN = ['ping', 'msg', 'when', 'uri', 'k8s_info', 'lineinfile', 'ansible.builtin.ping', 'ansible.builtin.stat']

for (const [typed, meant] of [
  ['mgs', 'msg'],
  ['wehn', 'when'],
  ['Ping', 'ping'],
  ['k8s_inof', 'k8s_info'],
  ['line_in_file', 'lineinfile'],
  ['ansible.builtin.stats', 'ansible.builtin.stat'],
])
  t.equal(suggest(typed, KNOWN), ` Did you mean '${meant}'?`)

for (const typed of ['pip', 'user', 'ansible.builtin.pip', 'ansible.builtin.apt', 'ping', 'x', ''])
  t.equal(suggest(typed, KNOWN), '', typed)
