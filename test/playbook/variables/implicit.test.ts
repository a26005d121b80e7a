import t from 'tap'
import { matches } from '../../support/assertions.js'
import { playOn, project, show } from '../../support/project.js'

t.test('a login variable answers to both of its names', async t => {
  const values =
    '[ansible_host, ansible_ssh_host, ansible_port | default(0), ansible_ssh_port | default(0), ansible_user]'
  const { run } = project({
    'ansible.cfg': '[defaults]\nremote_user = configured\nforks = 1',
    hosts: `
old ansible_ssh_host=x ansible_ssh_port=22 ansible_ssh_user=u
new ansible_host=y ansible_port=23
both ansible_host=p ansible_ssh_host=q
plain
asks ansible_host="{{ address }}" address="{{ ansible_ssh_host | default('z') }}"`,
    'play.yml': [playOn('all', show(values))],
  })
  t.strictSame((await run({}, { inventory: ['hosts'] })).shown, [
    ['x', 'x', 22, 22, 'u'],
    ['y', 'y', 23, 23, 'configured'],
    ['p', 'q', 0, 0, 'configured'],
    ['plain', 'plain', 0, 0, 'configured'],
    ['z', 'z', 0, 0, 'configured'],
  ])
})

t.test('a play whose hosts are undefined cannot be understood', async t => {
  const { run } = project({ 'play.yml': [playOn('{{ target }}')] })
  matches(t, await run(), { status: 4, errors: [/'target' is undefined/] })
})

t.test("the shell and a failed task's tags can be read as variables", async t => {
  const block = {
    block: [{ fail: {}, tags: 'own' }],
    rescue: [show('ansible_failed_task.tags | sort')],
    tags: ['outer'],
  }
  const { run } = project({ 'play.yml': [playOn('localhost', show('ansible_shell_executable'), block)] })
  const { shown } = await run({ ANSIBLE_EXECUTABLE: '/bin/bash' })
  t.strictSame([shown[0], shown.at(-1)], ['/bin/bash', ['outer', 'own']])
})
