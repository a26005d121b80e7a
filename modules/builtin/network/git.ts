import { archiveFormat } from '../../../src/families/builtin/git/archive.js'
import { GIT_ARGUMENTS, checkGitArguments } from '../../../src/families/builtin/git/arguments.js'
import { createCheckout, updateCheckout } from '../../../src/families/builtin/git/converge.js'
import { Git } from '../../../src/families/builtin/git/git.js'
import { gitDirOf } from '../../../src/families/builtin/git/repository.js'
import { sourceOf } from '../../../src/families/builtin/git/source.js'
import { inTurn } from '../../../src/machine/files/locks.js'
import { defineModule } from '../../../src/module/define.js'

export default defineModule({
  name: 'git',
  summary: 'Clone a git repository, and keep the checkout at a version',
  notes: [
    'Without force, it fails rather than lose a modified file, an untracked file or a commit that was not pushed.',
    'A login in an HTTP URL reaches git through the environment. As in Ansible, .git/config keeps it.',
    'Check mode writes nothing to dest. Later tasks cannot know the files of a checkout that would change.',
  ],
  arguments: GIT_ARGUMENTS,
  supportsCheckMode: true,
  returns: {
    before: 'The commit that HEAD was on, or null for a new checkout.',
    after: 'The commit that HEAD is on.',
    remote_url_changed: "Whether the remote's URL was another.",
    submodules_changed: 'True if a submodule was added or moved.',
  },
  examples: `
- git:
    repo: https://git.example.com/shop/manifests.git
    dest: build/manifests
    version: v1.4.0`,

  run(args, ctx) {
    const dest = args.dest ? ctx.files.resolve(args.dest) : undefined
    const source = sourceOf(ctx, args.repo, dest)
    checkGitArguments(args)
    if (args.archive) archiveFormat(args.archive)
    const git = new Git(ctx, args, source, dest ?? ctx.files.resolve('.'))
    if (!dest) return createCheckout(git)
    return inTurn(`file ${ctx.files.realPath(dest)}`, ctx, () => {
      const gitDir = gitDirOf(git)
      return gitDir ? updateCheckout(git, gitDir) : createCheckout(git)
    })
  },
})
