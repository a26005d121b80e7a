import fs from 'node:fs'
import { execa } from 'execa'
import { ensurePrograms } from '../../src/sandbox/programs.js'
import { kubeconfig } from './cluster.js'
import { cleanEnv, folderWith } from './command.js'

/** Keeps helm away from the repositories and plugins of the person who runs the tests. */
export function newHelmHome() {
  const home = folderWith()
  return { HELM_CONFIG_HOME: `${home}/config`, HELM_CACHE_HOME: `${home}/cache`, HELM_DATA_HOME: `${home}/data` }
}

export const { helm: helmBinary } = await ensurePrograms(['helm'], process.env, console.error)
const home = newHelmHome()

/** Runs the real helm against the sandbox, with none of our code. */
export const helm = (args, { env, ...options } = {}) =>
  execa(helmBinary, args, {
    env: { ...cleanEnv, ...home, KUBECONFIG: kubeconfig, ...env },
    extendEnv: false,
    input: '',
    ...options,
  })

/** The files of a chart, under `folder`. */
export const chartFiles = (templates, { folder = 'chart', name = 'paint', version = '1.0.0', more = '' } = {}) => ({
  [`${folder}/Chart.yaml`]: `apiVersion: v2\nname: ${name}\nversion: ${version}\n${more}`,
  ...Object.fromEntries(Object.entries(templates).map(([file, text]) => [`${folder}/templates/${file}`, text])),
})

export const configMap = (name, data) =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\ndata:\n  ${data}\n`

export const isHelmFour = (await helm(['version', '--short'])).stdout.startsWith('v4')

/** A helm that notes its command lines. */
export function watchedHelm() {
  const folder = folderWith({ helm: `#!/bin/sh\necho "$*" >>"$0.log"\nexec '${helmBinary}' "$@"\n`, 'helm.log': '' })
  return { binary_path: `${folder}/helm`, argv: () => fs.readFileSync(`${folder}/helm.log`, 'utf8') }
}

/** All that lies in a folder, to show that nothing was written there. */
export const contentsOf = folder =>
  fs.readdirSync(folder, { recursive: true }).map(name => [name, fs.statSync(`${folder}/${name}`).mtimeMs])
