import t from 'tap'
import { matches } from '../../support/assertions.js'
import { folderWith } from '../../support/command.js'
import { callModule } from '../../support/modules.js'

const PATH = folderWith({
  getent: `#!/bin/sh
case "$*" in
  '-- passwd') printf 'root:x:0:0::/root:/bin/sh\\nann:x:7:7:Ann B:/h:\\n' ;;
  '-s files -- services echo') printf 'echo   7/tcp\\necho   7/udp\\nssh 22/tcp  sh\\n' ;;
  '-- passwd --help') exit 2 ;;
  *) exit 1 ;;
esac`,
})
const getent = args => callModule('getent', args, { env: { PATH }, check: true })

t.test('entries become facts, in check mode too', async t => {
  const getent_passwd = { root: ['x', '0', '0', '', '/root', '/bin/sh'], ann: ['x', '7', '7', 'Ann B', '/h', ''] }
  t.strictSame(await getent({ database: 'passwd' }), { changed: false, ansible_facts: { getent_passwd } })
  t.strictSame((await getent({ database: 'services', key: 'echo', service: 'files' })).ansible_facts, {
    getent_services: { echo: [['7/tcp'], ['7/udp']], ssh: ['22/tcp', 'sh'] },
  })
})

t.test('a missing key, which is never an option, fails or is null', async t => {
  const missing = { database: 'passwd', key: '--help' }
  matches(t, await getent(missing), { failed: true, msg: /could not be found/ })
  t.strictSame((await getent({ ...missing, fail_key: false })).ansible_facts, { getent_passwd: { '--help': null } })
  matches(t, await getent({ database: 'nope' }), { failed: true, msg: /database unknown/ })
  matches(t, await getent({ database: 'passwd', split: '' }), { failed: true, msg: /split is empty/ })
})
