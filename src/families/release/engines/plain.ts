import path from 'node:path'
import { listSource } from '../../chart/folder.js'
import type { Engine } from './engine.js'

export const plain: Engine = {
  takesValues: false,
  render({ src, ctx: { files } }) {
    const { folder, names, notes } = listSource(files, src, /\.(ya?ml|json)$/i)
    const read = (name: string): string => files.loadText(path.join(folder, name)).text
    return { files: new Map(names.map(name => [name, read(name)])), notes: notes && read(notes) }
  },
}
