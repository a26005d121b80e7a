import { pathForProgram } from '../../../machine/files/mirror.js'
import { InputError } from '../../../values/input-error.js'
import type { Engine } from './engine.js'

export const kustomize: Engine = {
  takesValues: false,
  async render({ src, ctx, cluster }) {
    const found = ctx.files.find(src).replace(/\/kustomization\.ya?ml$/, '')
    const { rc, stdout, stderr } = await cluster.cli(['kustomize', '--', pathForProgram(ctx.files, found)], {
      readOnly: true,
    })
    if (rc !== 0) throw new InputError(`kustomize could not build ${found}: ${stderr.trim()}`)
    if (stderr.trim()) ctx.warn(stderr.trim())
    return { files: new Map([['kustomization.yaml', stdout]]) }
  },
}
