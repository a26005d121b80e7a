import fs from 'node:fs'
import path from 'node:path'
import { execa } from 'execa'
import which from 'which'
import { InputError, messageOf } from '../values/input-error.js'
import { KUBERNETES_VERSION, downloadPrograms, type Say } from './download.js'
import { cacheFolder, programFolder } from './folders.js'

export const PROGRAMS = ['etcd', 'kube-apiserver', 'kube-controller-manager', 'kubectl'] as const
export type Program = (typeof PROGRAMS)[number]
/** The sandbox runs without helm, so only those who need it wait for it. */
type Fetchable = Program | 'helm'

const MINOR = KUBERNETES_VERSION.replace(/^v|\.\d+$/g, '')
const CONDA_PACKAGES: Record<Fetchable, string> = {
  etcd: 'etcd',
  'kube-apiserver': `kubernetes-server=${MINOR}`,
  'kube-controller-manager': `kubernetes-server=${MINOR}`,
  kubectl: `kubernetes-client=${MINOR}`,
  helm: 'kubernetes-helm',
}

/** Finds programs on PATH or in the cache, and fetches into the cache those that are in neither. */
export async function ensurePrograms<Name extends Fetchable>(
  wanted: readonly Name[],
  env: NodeJS.ProcessEnv,
  say: Say,
): Promise<Record<Name, string>> {
  const searchPath = [env.PATH ?? '', programFolder(env)].join(path.delimiter)
  const find = (name: string): string | null => which.sync(name, { path: searchPath, nothrow: true })
  const missing = wanted.filter(name => !find(name))

  if (missing.length) {
    const conda = ['micromamba', 'mamba', 'conda'].map(find).find(Boolean)
    const installers: Installer[] = [(names, into) => downloadPrograms(names, into, env, say)]
    if (conda) installers.unshift((names, into) => installFromConda(conda, names, into, env, say))
    await install(missing, installers, env, say)
  }
  return Object.fromEntries(wanted.map(name => [name, path.resolve(find(name) ?? name)])) as Record<Name, string>
}

/** Puts the programs into `into/bin`. */
type Installer = (names: Fetchable[], into: string) => Promise<void>

async function install(names: Fetchable[], installers: Installer[], env: NodeJS.ProcessEnv, say: Say): Promise<void> {
  fs.mkdirSync(programFolder(env), { recursive: true })
  const reasons: string[] = []
  for (const installer of installers) {
    // Linked into place only when complete, so an interrupted or concurrent run never sees half an install.
    const folder = fs.mkdtempSync(path.join(cacheFolder(env), 'programs-'))
    try {
      await installer(names, path.join(folder, 'prefix'))
      for (const name of names) {
        fs.symlinkSync(fs.realpathSync(path.join(folder, 'prefix', 'bin', name)), path.join(folder, name))
        fs.renameSync(path.join(folder, name), path.join(programFolder(env), name))
      }
      return say(`Installed into ${programFolder(env)}.`)
    } catch (error) {
      fs.rmSync(folder, { recursive: true, force: true })
      reasons.push(messageOf(error))
    }
  }
  throw new InputError(
    `The sandbox needs ${names.join(', ')}, and could not fetch them.\n${reasons.map(reason => `- ${reason}\n`).join('')}` +
      "Put them on PATH, or install micromamba, mamba or conda, which get them from conda-forge's " +
      'etcd, kubernetes-server, kubernetes-client and kubernetes-helm packages.',
  )
}

async function installFromConda(
  conda: string,
  names: Fetchable[],
  into: string,
  env: NodeJS.ProcessEnv,
  say: Say,
): Promise<void> {
  const packages = [...new Set(names.map(name => CONDA_PACKAGES[name]))]
  say(
    `Installing ${packages.join(', ')} from conda-forge with ${path.basename(conda)}. This happens once, and may take a few minutes.`,
  )
  const args = ['create', '--yes', '--prefix', into, '--override-channels', '--channel', 'conda-forge', ...packages]
  const { failed, all } = await execa(conda, args, { env, all: true, reject: false, stdin: 'ignore' })
  if (failed) throw new InputError(`${path.basename(conda)} failed: ${all.trim().split('\n').slice(-3).join(' ')}`)
}
