import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import t from 'tap'
import { contains, matches } from '../../support/assertions.js'
import { folderWith } from '../../support/command.js'
import { workspace } from '../../support/file-modules.js'

const PYTHON = execFileSync('python3', ['-c', 'import sys; print(sys.executable)'], { encoding: 'utf8' }).trim()
const python = (code, ...args) =>
  execFileSync(PYTHON, ['-c', `import os, struct, sys; file = sys.argv[1]; ${code}`, ...args], { encoding: 'utf8' })

/** The same as `setfacl -m u:1234:r` on a file of mode 600. */
const setAcl = (file, kind = 'access') =>
  python(
    `entries = [(1, 6, -1), (2, 4, 1234), (4, 0, -1), (16, 4, -1), (32, 0, -1)]
os.setxattr(file, 'system.posix_acl_${kind}', struct.pack('<I', 2) + b''.join(struct.pack('<HHi', *e) for e in entries))`,
    file,
  )
const attributesOf = file => python('print(sorted((key, os.getxattr(file, key)) for key in os.listxattr(file)))', file)

function guarded() {
  const space = workspace({ f: 'a=1\n', source: 'b=2\n' }, { link: 'f' })
  setAcl(space.at('f'))
  python("os.setxattr(file, 'user.origin', b'ours')", space.at('f'))
  return { space, before: attributesOf(space.at('f')) }
}

for (const [module, args] of Object.entries({
  copy: { dest: 'f', src: 'source' },
  lineinfile: { path: 'link', line: 'b=2' },
  blockinfile: { path: 'f', block: 'b=2' },
  replace: { path: 'f', regexp: 'a=1', replace: 'b=2' },
}))
  t.test(`${module} keeps the ACL and extended attributes, in the file and its backup`, async t => {
    const { space, before } = guarded()
    await space.converges(t, module, { ...args, backup: true })
    const backup = space.list().find(name => name.endsWith('~'))
    contains(t, space.read('f'), 'b=2')
    t.strictSame(
      [attributesOf(space.at('f')), attributesOf(space.at(backup)), space.mode('f')],
      [before, before, '640'],
    )
  })

t.test('a mode that is asked for is set, and the ACL stays', async t => {
  const { space } = guarded()
  await space.converges(t, 'copy', { dest: 'f', content: 'new', mode: '0600' })
  t.equal(space.mode('f'), '600')
  matches(t, attributesOf(space.at('f')), /posix_acl_access.*user.origin/)
})

t.test("a file with no ACL does not gain its folder's default one", async t => {
  const space = workspace({ f: 'old' })
  const before = attributesOf(space.at('f'))
  setAcl(space.at('.'), 'default')
  await space.converges(t, 'copy', { dest: 'f', content: 'new' })
  t.equal(attributesOf(space.at('f')), before)
})

t.test('they are kept without GNU cp', async t => {
  const { space, before } = guarded()
  const [path, bin] = [process.env.PATH, folderWith()]
  fs.symlinkSync(PYTHON, `${bin}/python3`)
  process.env.PATH = bin
  t.teardown(() => void (process.env.PATH = path))
  await space.converges(t, 'copy', { dest: 'f', content: 'new' })
  t.equal(attributesOf(space.at('f')), before)
})
