import type { Value } from '../../values/value.js'

export interface Argument {
  value: Expression
  name?: string
  spread?: '*' | '**'
}

export interface CallArguments {
  positional: Argument[]
  keyword: Argument[]
}

export interface FilterCall {
  name: string
  args: CallArguments
}

export type Arithmetic = '+' | '-' | '*' | '/' | '//' | '%' | '**'
export type Comparison = '==' | '!=' | '<' | '<=' | '>' | '>=' | 'in' | 'not in'

export type Expression =
  | { type: 'constant'; value: Value }
  | { type: 'name'; name: string }
  | { type: 'list' | 'tuple' | 'concat'; items: Expression[] }
  | { type: 'dict'; entries: [Expression, Expression][] }
  | { type: 'attribute'; object: Expression; name: string }
  | { type: 'item'; object: Expression; key: Expression }
  | { type: 'slice'; object: Expression; bounds: (Expression | undefined)[] }
  | { type: 'call'; callee: Expression; args: CallArguments }
  | ({ type: 'filter' | 'test'; operand: Expression } & FilterCall)
  | { type: 'not' | 'negative' | 'positive'; operand: Expression }
  | { type: 'and' | 'or'; left: Expression; right: Expression }
  | { type: 'arithmetic'; operator: Arithmetic; left: Expression; right: Expression }
  | { type: 'compare'; first: Expression; rest: { operator: Comparison; right: Expression }[] }
  | { type: 'conditional'; test: Expression; chosen: Expression; otherwise?: Expression }

/** What `set` and `for` assign to: a name, a namespace's attribute, or several to unpack into. */
export type Assignee = { name: string; attribute?: string } | Assignee[]

export interface MacroSyntax {
  name: string
  parameters: { name: string; fallback?: Expression }[]
  body: Statement[]
}

export interface ForLoop {
  type: 'for'
  target: Assignee
  source: Expression
  filter?: Expression
  recursive: boolean
  body: Statement[]
  otherwise: Statement[]
}

export type Statement =
  | { type: 'text'; text: string }
  | { type: 'output'; value: Expression; offset: number }
  | { type: 'do'; value: Expression; offset: number }
  | { type: 'break' | 'continue'; offset: number }
  | { type: 'if'; test: Expression; body: Statement[]; otherwise: Statement[]; offset: number }
  | (ForLoop & { offset: number })
  | { type: 'set'; target: Assignee; value: Expression; offset: number }
  | { type: 'capture'; target?: Assignee; filters: FilterCall[]; body: Statement[]; offset: number }
  | { type: 'with'; assignments: [Assignee, Expression][]; body: Statement[]; offset: number }
  | { type: 'macro'; macro: MacroSyntax }
  | { type: 'call'; call: Expression & { type: 'call' }; caller: MacroSyntax; offset: number }
  | { type: 'block'; name: string; body: Statement[] }
  | { type: 'extends'; source: Expression; offset: number }
  | { type: 'include'; source: Expression; ignoreMissing: boolean; withContext: boolean; offset: number }
  | { type: 'import'; source: Expression; as: string | [string, string][]; withContext: boolean; offset: number }

/** What is learnt of a template while it is parsed. */
export interface Usage {
  /** It may alter a list or mapping in place, so it must be given copies. */
  mutates: boolean
  filters: string[]
  tests: string[]
  /** The lookups that it names with a constant. */
  lookups: string[]
}

export interface ParsedTemplate extends Usage {
  body: Statement[]
}
