import { objectAt, objectsAt, textAt, type JsonObject } from '../../values/json.js'
import type { Reader, Related, Update } from '../desired-state.js'
import { isSameLink, lastPart, pathIn } from '../links.js'
import { counterpart } from './instance-disks.js'

const FAMILY = /\/images\/family\/[^/]+$/

/** What the task says that an attached disk was made from. */
interface Origin {
  argument: string
  link: string
  image?: string
  type?: string
}

function originsOf(wanted: JsonObject, live: JsonObject): Origin[] {
  return objectsAt(wanted, 'disks').flatMap((disk, index) => {
    const params = objectAt(disk, 'initializeParams')
    const [image, type] = [textAt(params, 'sourceImage'), textAt(params, 'diskType')]
    const link = textAt(counterpart(disk, index, objectsAt(live, 'disks')), 'source')
    return link && (image || type) ? [{ argument: `disks[${index}].initialize_params`, link, image, type }] : []
  })
}

/** An instance does not say what its disks were made from. Each disk does, and its image names its family. */
export async function readDisks(wanted: JsonObject, live: JsonObject, reader: Reader): Promise<Related> {
  const related: Related = new Map()
  await Promise.all(
    originsOf(wanted, live).map(async ({ link, image = '' }) => {
      related.set(link, await reader.getIfAllowed(link))
      const actual = textAt(related.get(link), 'sourceImage')
      if (actual && FAMILY.test(image)) related.set(actual, await reader.getIfAllowed(actual))
    }),
  )
  return related
}

export function refuseOtherOrigins({ wanted, live, related, target: { project }, blockers }: Update): void {
  for (const { argument, link, image, type } of originsOf(wanted, live)) {
    const [actualImage, actualType] = ['sourceImage', 'type'].map(field => textAt(related.get(link), field))
    if (type && actualType) blockers.immutable(`${argument}.disk_type`, lastPart(type), lastPart(actualType))
    if (image && actualImage && isOtherImage(pathIn(image), actualImage, related.get(actualImage), project))
      blockers.add(`${argument}.source_image cannot change from "${pathIn(actualImage)}" to "${pathIn(image)}"`)
  }
}

/** False where it cannot be told. A family stands for any of its images, since its newest one moves on. */
function isOtherImage(defined: string, actual: string, image: JsonObject | undefined, project: string): boolean {
  const path = defined.replace(/^\//, '').replace(/^(?=global\/)/, `projects/${project}/`)
  if (!/^projects\/[^/]+\/global\/images\//.test(path)) return false
  if (!FAMILY.test(path)) return !isSameLink(path, actual)
  const isOtherProject = !isSameLink(path.replace(FAMILY, `/images/${lastPart(actual)}`), actual)
  const family = textAt(image, 'family')
  return isOtherProject || (family !== undefined && family !== lastPart(path))
}
