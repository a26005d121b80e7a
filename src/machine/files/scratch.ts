import { asSentence, errorCode } from '../../values/input-error.js'
import { isFull, makeTempFolder, tempAdvice, tempRoot } from './temp-folder.js'

const NO_ROOM = ['ENOSPC', 'EDQUOT', 'EFBIG']

/** Lends `work` a private folder, and removes it afterwards, however the run ends. */
export async function withScratchFolder<T>(work: (folder: string) => Promise<T>, parent = tempRoot()): Promise<T> {
  const { folder, remove } = makeTempFolder(parent)
  try {
    return await work(folder)
  } catch (error) {
    // A failed write does not say where it was going, and another program's failure may not mention the disk at all.
    if (error instanceof Error && (NO_ROOM.includes(errorCode(error) ?? '') || isFull(folder)))
      error.message = `${asSentence(error.message)} There is no room in the temporary folder ${parent}.${tempAdvice(parent)}`
    throw error
  } finally {
    remove()
  }
}
