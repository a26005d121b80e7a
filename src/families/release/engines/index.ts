import type { Engine } from './engine.js'

/** Loaded on demand: a folder of manifests does not pay for Jinja. */
export const ENGINES = {
  plain: async (): Promise<Engine> => (await import('./plain.js')).plain,
  jinja: async (): Promise<Engine> => (await import('./jinja.js')).jinja,
  openshift: async (): Promise<Engine> => (await import('./openshift.js')).openshift,
  kustomize: async (): Promise<Engine> => (await import('./kustomize.js')).kustomize,
  helm: async (): Promise<Engine> => (await import('./helm.js')).helm,
}

export const ENGINE_NAMES = Object.keys(ENGINES) as (keyof typeof ENGINES)[]
