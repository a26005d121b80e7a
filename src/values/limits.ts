/** Input past these sizes is refused. docs/limits.md states the same numbers. */
export const LIMITS = {
  fileBytes: 64 * 2 ** 20,
  nesting: 200,
  /** Nodes that a YAML file's aliases may add to it. */
  aliasedNodes: 1_000_000,
  /** Variables, macros and included templates inside one another. */
  templateDepth: 200,
  /** Items that one range, repetition or combination may make, and loop turns in one template. */
  items: 2_000_000,
  textLength: 64 * 2 ** 20,
  includeDepth: 300,
  /** Hosts that one range of an inventory may stand for. */
  hosts: 100_000,
  /** Node instances of one blueprint. */
  nodeInstances: 10_000,
} as const
