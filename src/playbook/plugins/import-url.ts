/** A file of its own, since the built command cannot call `import()`: scripts/build.js has the launcher do it. */
export const importUrl = (url: string): Promise<unknown> => import(url)
