import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import http from 'node:http'
import t from 'tap'
import { contains, lacks, matches } from '../../support/assertions.js'
import { cleanEnv, folderWith, onLocalhost, play, processesNaming } from '../../support/command.js'
import { workspace } from '../../support/file-modules.js'
import { direct, listen } from '../../support/servers/web.js'

const config = '[user]\nname=a\nemail=a@example.com\n[init]\ndefaultBranch=main\n[protocol "file"]\nallow=always\n'
const env = { ...direct, GIT_CONFIG_GLOBAL: `${folderWith({ config })}/config`, GIT_CONFIG_NOSYSTEM: '1' }
const COMMIT = 'commit() { echo "$2" > "$1"; git add "$1"; git commit -qm "$2"; }'

/** A repository `up` with a tag, a second commit and a branch, and the tasks that check it out as `co`. */
function repository() {
  const here = workspace()
  const sh = (folder, script) =>
    execFileSync('sh', ['-ec', `${COMMIT}\n${script}`], {
      cwd: here.at(folder),
      env: { ...cleanEnv, ...env },
      stdio: 'pipe',
    })
      .toString()
      .trim()
  sh('.', 'git init -q --template= up; cd up; commit a 1; git tag -am v1 v1; git branch dev; commit a 2')
  const git = (args = {}, check = false) =>
    here.call('git', { repo: here.at('up'), dest: 'co', ...args }, { env, check })
  const snapshot = () => sh('.', 'find . -type f ! -path "./up/*" -exec cksum {} + | sort')

  async function converges(t, args) {
    const before = snapshot()
    const check = await git(args, true)
    t.equal(snapshot(), before, 'check mode stores nothing')
    const [run, again] = [await git(args), await git(args)]
    t.strictSame(
      [check, run, again].map(each => (each.failed ? each.msg : each.changed)),
      [true, true, false],
      JSON.stringify(args),
    )
    t.strictSame([check.after, check.diff], [run.after, run.diff], 'check mode foresaw it')
    return run
  }
  return { ...here, sh, git, converges }
}

t.test('clones, follows a branch, and moves between versions', async t => {
  const { sh, git, read, converges } = repository()
  const [first, second] = sh('up', 'git rev-parse dev main').split('\n')
  matches(t, await git({ clone: false, dest: null, version: 'v1' }), { changed: true, before: null, after: first })
  matches(t, await converges(t, {}), { before: null, after: second })
  sh('up', 'commit a 3')
  matches(t, await git({ update: false }), { changed: false, after: second })
  matches(t, await converges(t, {}), { before: second, remote_url_changed: false, diff: { prepared: /-2\n\+3/ } })
  matches(t, await converges(t, { version: 'v1' }), { after: first })
  matches(t, await converges(t, { version: second?.slice(0, 9) }), { after: second })
  await converges(t, { version: 'dev' })
  t.strictSame([read('co/a'), sh('co', 'git rev-parse --abbrev-ref HEAD @{upstream}')], ['1\n', 'dev\norigin/dev'])
  for (const check of [true, false])
    matches(t, await git({ version: 'nope' }, check), { failed: true, msg: /no such branch/ })
})

t.test('shallow and bare clones, archives, a separate git dir and a umask', async t => {
  const { at, sh, git, mode, converges } = repository()
  await converges(t, { depth: 1, umask: '0077', archive: at('a.tar'), archive_prefix: 'p/' })
  t.strictSame([mode('co/a'), mode('a.tar'), sh('.', 'tar tf a.tar')], ['600', '600', 'p/\np/a'])
  sh('up', 'commit a 3; commit a 4')
  await converges(t, { depth: 1 })
  t.equal(sh('co', 'git rev-list --count HEAD'), '1')
  matches(t, await converges(t, { depth: 1, version: 'dev', separate_git_dir: 'store' }), { git_dir_now: at('store') })
  await git({ dest: 'bare', bare: true })
  sh('up', 'commit a 5')
  await converges(t, { dest: 'bare', bare: true, version: 'dev' })
})

t.test('without force, nothing local is lost', async t => {
  const { sh, git, read, converges } = repository()
  await git()
  const refuses = async (msg, args = {}) => {
    for (const check of [true, false]) matches(t, await git(args, check), { failed: true, msg })
  }
  sh('co', 'echo mine > a')
  await refuses(/Local modifications exist/)
  matches(t, await git({ force: true, version: 'nope' }), { failed: true })
  sh('co', 'git commit -qam mine')
  sh('up', 'commit b theirs')
  await refuses(/Local commits exist.*on main/)
  t.equal(read('co/a'), 'mine\n')
  await converges(t, { force: true })

  sh('up', 'commit c theirs')
  sh('co', 'echo mine > c')
  matches(t, await git(), { failed: true, msg: /untracked working tree files would be overwritten/ })
  t.equal(read('co/c'), 'mine\n')
  sh('co', 'rm c; git checkout -q --detach; commit a detached')
  await refuses(/Local commits exist.*on HEAD/, { version: 'v1' })
})

t.test('commits that the remote has, or had, are not local', async t => {
  const { sh, git, read } = repository()
  await git({ depth: 1 })
  sh('up', 'git reset -q --hard v1; commit a rewritten; git checkout -q --detach')
  matches(t, await git({ depth: 1 }), { changed: true })
  sh('co', 'commit a pushed; git push -q')
  sh('up', 'git checkout -q main; commit a later; commit a latest')
  matches(t, await git({ depth: 1 }), { changed: true })
  t.equal(read('co/a'), 'latest\n')
})

t.test('submodules keep to their commit, or follow their branch', async t => {
  const { sh, git, read } = repository()
  sh('.', 'git clone -q --template= up lib; cd up; git submodule -q add ../lib "my lib"; git commit -qm lib')
  matches(t, await git(), { submodules_changed: true })
  sh('lib', 'commit a 3')
  const changes: unknown[] = []
  for (const track_submodules of [false, true, true]) changes.push((await git({ track_submodules })).changed)
  t.strictSame([changes, read('co/my lib/a')], [[false, true, false], '3\n'])
})

t.test('no argument becomes an option', async t => {
  const { git, list, read } = repository()
  for (const name of ['repo', 'version', 'remote', 'refspec'])
    matches(t, await git({ [name]: '--upload-pack=touch ran' }), { failed: true, msg: /cannot begin with a dash/ })
  matches(t, await git({ umask: '0; touch ran' }), { failed: true, msg: /umask must be an octal number/ })
  matches(t, await git({ dest: '--bare' }), { changed: true })
  t.strictSame([list(), read('--bare/a')], [['--bare', 'up'], '2\n'])
})

t.test('a login reaches the server and the config, but no command line or result', async t => {
  const { at, sh, git } = repository()
  sh('.', 'git clone -q --template= up lib; git -C lib update-server-info')
  sh(
    'up',
    'git submodule -q add ../lib lib; git config -f .gitmodules submodule.lib.url ../../lib/.git; git commit -qam lib; git update-server-info',
  )
  const password = `canary-${process.pid}`
  const exposed: string[] = []
  const server = http.createServer(({ url = '', headers }, response) => {
    void Promise.resolve(url.includes('info/refs') && !headers.authorization ? processesNaming(password) : []).then(
      lines => {
        exposed.push(...lines)
        const file = at(`.${url.split('?')[0]}`)
        if (headers.authorization !== `Basic ${btoa(`ann:${password}@'`)}`)
          response.writeHead(401, { 'WWW-Authenticate': 'Basic realm="git"' }).end()
        else if (fs.existsSync(file)) response.end(fs.readFileSync(file))
        else response.writeHead(404).end()
      },
    )
  })
  const repo = `http://ann:${password}%40'@127.0.0.1:${await listen(server)}/up/.git`
  const results = [await git({ repo }), await git({ repo }), await git({ repo: `${repo}/nope` })]
  matches(t, results, [{ submodules_changed: true }, { changed: false, remote_url_changed: false }, { failed: true }])
  lacks(t, JSON.stringify(results), /canary/)
  t.strictSame(exposed, [])
  t.equal(sh('co', 'git config remote.origin.url'), repo)
})

t.test('a checked play goes on past files of a checkout that is yet to be made', async t => {
  const tasks = `
- git: {repo: ${repository().at('up')}, dest: build/co}
- copy: {src: build/co/a, dest: b}`
  const { recap, output, cwd } = await play(onLocalhost(tasks), { args: ['--check'], env })
  t.strictSame([recap.localhost, fs.readdirSync(cwd)], [{ ok: 2, changed: 2 }, ['play.yml']])
  contains(t, output, 'Check mode cannot know')
})
