import type { Templar } from '../../templating/templar.js'
import { toText } from '../../values/text.js'
import type { Node } from '../model.js'
import { accumulated } from './keywords.js'
import type { RunOptions } from './state.js'

export async function tagsOf(node: Node, templar: Templar): Promise<string[]> {
  const written = await accumulated(node, 'tags', templar)
  if (written.length === 0) return []
  return [...new Set(written.flatMap(tag => toText(tag).split(',')).map(tag => tag.trim()))].sort()
}

/** Whether `--tags` and `--skip-tags` let a task with these tags run. */
export function isSelected(own: string[], { tags, skipTags }: Pick<RunOptions, 'tags' | 'skipTags'>): boolean {
  const isNamed = (names: string[]): boolean => (own.length ? own : ['untagged']).some(tag => names.includes(tag))
  const isInAll = (names: string[], except: string): boolean => names.includes('all') && !own.includes(except)
  const isTagged = (names: string[]): boolean => names.includes('tagged') && own.length > 0
  const wanted =
    own.includes('always') || isNamed(tags) || isInAll(tags, 'never') || (isTagged(tags) && !own.includes('never'))
  return wanted && !(isNamed(skipTags) || isInAll(skipTags, 'always') || isTagged(skipTags))
}
