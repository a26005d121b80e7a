import type { ArgumentSchema, Arguments } from '../../../module/schema.js'
import { InputError } from '../../../values/input-error.js'

export const GIT_ARGUMENTS = {
  repo: { type: 'str', required: true, aliases: ['name'], description: "The repository's URL or path." },
  dest: { type: 'path', description: 'The folder of the checkout. Required unless clone is false.' },
  version: {
    type: 'str',
    default: 'HEAD',
    description: 'A branch, a tag or a commit. HEAD keeps to the current branch.',
  },
  remote: { type: 'str', default: 'origin', description: "The remote's name." },
  refspec: { type: 'str', description: 'More to fetch, for a version that no branch or tag leads to.' },
  reference: { type: 'str', description: 'A local repository to borrow objects from.' },
  force: {
    type: 'bool',
    default: false,
    description: 'Discard local changes and commits, and follow tags that moved.',
  },
  depth: { type: 'int', description: 'Fetch only this many commits.' },
  clone: { type: 'bool', default: true, description: 'Clone if dest holds no repository. Otherwise only report.' },
  update: { type: 'bool', default: true, description: 'Bring an existing checkout up to date.' },
  bare: { type: 'bool', default: false, description: 'Make a repository with no working tree.' },
  single_branch: { type: 'bool', default: false, description: "Clone only the version's own history." },
  recursive: { type: 'bool', default: true, description: 'Check out submodules too.' },
  track_submodules: {
    type: 'bool',
    default: false,
    description: "Follow each submodule's branch, not its recorded commit.",
  },
  separate_git_dir: { type: 'path', description: 'Where the repository lies, in place of dest/.git.' },
  verify_commit: {
    type: 'bool',
    default: false,
    description: "Require a good signature on the version's commit or tag.",
  },
  gpg_allowlist: {
    type: 'list',
    elements: 'str',
    default: [],
    aliases: ['gpg_whitelist'],
    description: 'The fingerprints of the keys that verify_commit accepts.',
  },
  archive: { type: 'path', description: 'Also write the version to this .zip, .tar, .tar.gz or .tgz file.' },
  archive_prefix: { type: 'str', description: 'What each path in the archive begins with.' },
  accept_hostkey: { type: 'bool', default: false, description: 'Let ssh accept any host key.' },
  accept_newhostkey: {
    type: 'bool',
    default: false,
    description: 'Let ssh accept the key of a host that it does not know.',
  },
  key_file: { type: 'path', description: 'The private key for ssh.' },
  ssh_opts: { type: 'str', description: 'More options for ssh.' },
  executable: { type: 'path', description: 'The git program.' },
  umask: { type: 'raw', description: "The umask for git, as octal text such as '0027'." },
} as const satisfies ArgumentSchema

export type GitArguments = Arguments<typeof GIT_ARGUMENTS>

export function checkGitArguments(args: GitArguments): void {
  for (const name of ['repo', 'version', 'remote', 'refspec'] as const) {
    const value = args[name]
    if (value === '' && name !== 'refspec') throw new InputError(`${name} is empty. Check the variable that gives it.`)
    if (value !== undefined && /^-|\p{Cc}/u.test(value))
      throw new InputError(`${name} cannot begin with a dash or hold a control character. Check its value.`)
  }
  const { umask } = args
  if (umask !== undefined && (typeof umask !== 'string' || !/^(0o?)?[0-7]{1,3}$/.test(umask)))
    throw new InputError("umask must be an octal number in quotes, such as '0027'.")
  if (!args.dest && args.clone) throw new InputError('dest is required, unless clone is false.')
  if (args.archive_prefix !== undefined && !args.archive) throw new InputError('archive_prefix needs archive.')
  if (args.bare && args.separate_git_dir) throw new InputError('bare and separate_git_dir are mutually exclusive.')
  if (args.accept_hostkey && args.accept_newhostkey)
    throw new InputError('accept_hostkey and accept_newhostkey are mutually exclusive.')
}
