import { InputError, type Location } from '../values/input-error.js'
import { asLimitError } from '../values/limits.js'
import { Undefined, tuple, type Value } from '../values/value.js'
import { after, type Awaitable } from './awaitable.js'
import { builtin } from './callable.js'
import { asString, iterate, truthy } from './convert.js'
import { Callable, type Call } from './engine.js'
import type { TemplateFile } from './engine.js'
import { TemplateSyntaxError } from './errors.js'
import { call, evaluate, evaluateArguments, reach } from './evaluate.js'
import { renderTo } from './lazy.js'
import { printScalar } from './legacy.js'
import { Loop } from './loop.js'
import { Output } from './output.js'
import type { Rendering } from './rendering.js'
import { Namespace, Scope } from './scope.js'
import { DEFAULT_SYNTAX } from './syntax/delimiters.js'
import { parseFile, withUnixNewlines } from './syntax/parse.js'
import type { Assignee, Expression, ForLoop, MacroSyntax, Statement } from './syntax/tree.js'

/** Where statements run. `file` is known for a template file, whose errors then get their own line. */
interface Frame {
  scope: Scope
  rendering: Rendering
  output: Output
  file?: TemplateFile
}

const locate = ({ file, text }: TemplateFile, offset: number): Location => ({
  file,
  text: withUnixNewlines(text),
  offset,
})

export function parseLocated(file: TemplateFile, syntax = DEFAULT_SYNTAX): ReturnType<typeof parseFile> {
  try {
    return parseFile(file.text, syntax)
  } catch (thrown) {
    const error = asLimitError(thrown)
    if (error instanceof InputError)
      error.location ??= locate(file, error instanceof TemplateSyntaxError ? error.offset : 0)
    throw error
  }
}

/** Runs a whole template, and gives what it printed. */
export async function renderTemplate(
  body: Statement[],
  scope: Scope,
  rendering: Rendering,
  file?: TemplateFile,
): Promise<Value> {
  const frame: Frame = { scope, rendering, output: new Output(), file }
  const parent = body.find(statement => statement.type === 'extends')
  if (!parent) return capture(body, frame)

  // A template that extends another prints nothing itself; it only sets names and fills the other's blocks.
  for (const block of blocksIn(body))
    rendering.blocks.set(block.name, [...(rendering.blocks.get(block.name) ?? []), block.body])
  await run(
    body.filter(statement => ['set', 'capture', 'macro', 'import'].includes(statement.type)),
    frame,
  )
  return renderOther(await load(parent.source, frame, false), scope, rendering)
}

const blocksIn = (body: Statement[]): (Statement & { type: 'block' })[] =>
  body.flatMap(statement => [
    ...(statement.type === 'block' ? [statement] : []),
    ...('body' in statement ? blocksIn(statement.body) : []),
  ])

async function capture(body: Statement[], frame: Frame, scope = frame.scope): Promise<Value> {
  const output = new Output()
  await run(body, { scope, rendering: frame.rendering, output, file: frame.file })
  return output.value(frame.rendering.templar)
}

/** What a macro, a block or a recursive loop printed, for the template around it to use. */
const handBack = (value: Value, { rendering }: Frame): Value =>
  rendering.templar.host.printsValues ? printScalar(value) : value

/** What `{% break %}` and `{% continue %}` tell the loop around them. */
type Jump = 'break' | 'continue' | void

async function run(body: Statement[], frame: Frame): Promise<Jump> {
  // ansible-core 2.17 rendered a value whole before it printed it.
  const printable = frame.rendering.templar.host.legacy ? evaluate : reach
  for (const statement of body) {
    try {
      if (statement.type === 'text') frame.output.add(statement.text)
      else if (statement.type === 'output')
        frame.output.add(await printable(statement.value, frame.scope, frame.rendering))
      else {
        const jump = await execute(statement, frame)
        if (jump) return jump
      }
    } catch (thrown) {
      const error = asLimitError(thrown)
      if (error instanceof InputError && frame.file && 'offset' in statement)
        error.location ??= locate(frame.file, statement.offset)
      throw error
    }
  }
}

async function execute(statement: Exclude<Statement, { type: 'text' | 'output' }>, frame: Frame): Promise<Jump> {
  const { scope, rendering, output } = frame
  const of = (expression: Expression): Awaitable<Value> => reach(expression, scope, rendering)
  const assign = async (target: Assignee, value: Expression, to: Scope): Promise<void> =>
    void to.assign(target, await renderTo(depthOf(target), await of(value), rendering.templar))
  switch (statement.type) {
    case 'break':
    case 'continue':
      requireExtension('loopcontrols', 'LoopControlExtension', statement.type, frame)
      return statement.type
    case 'do':
      requireExtension('do', 'ExprStmtExtension', statement.type, frame)
      await of(statement.value)
      return
    case 'if':
      return run(truthy(await of(statement.test)) ? statement.body : statement.otherwise, frame)
    case 'for':
      return runLoop(statement, await of(statement.source), 0, frame)
    case 'set':
      return assign(statement.target, statement.value, scope)
    case 'capture': {
      let value = handBack(await capture(statement.body, frame, new Scope(scope)), frame) ?? ''
      for (const filter of statement.filters) {
        const { args, kwargs } = await evaluateArguments(filter.args, scope, rendering)
        value = (await rendering.templar.apply('filter', filter.name, [value, ...args], kwargs)) ?? ''
      }
      return statement.target ? void scope.assign(statement.target, value) : output.add(value)
    }
    case 'with': {
      const inner = new Scope(scope)
      for (const [target, value] of statement.assignments) await assign(target, value, inner)
      return run(statement.body, { ...frame, scope: inner })
    }
    case 'macro':
      return void scope.own.set(statement.macro.name, new Macro(statement.macro, frame))
    case 'call':
      return output.add(await call(statement.call, scope, rendering, new Macro(statement.caller, frame)))
    case 'block':
      return output.add(await renderBlock([...(rendering.blocks.get(statement.name) ?? []), statement.body], frame))
    case 'include': {
      const file = await load(statement.source, frame, statement.ignoreMissing)
      return output.add(
        await renderOther(file, statement.withContext ? new Scope(scope) : new Scope(undefined, false), rendering),
      )
    }
    case 'import':
      return importNames(statement, frame)
    case 'extends':
      throw new InputError('{% extends %} must stand at the top level of its template.')
  }
}

function requireExtension(name: string, className: string, tag: string, { rendering }: Frame): void {
  const { extensions = [] } = rendering.templar.host
  if (extensions.some(each => [name, className].includes(each.replace(/^jinja2\.ext[.:]/, '')))) return
  throw new InputError(`{% ${tag} %} needs jinja2_extensions = jinja2.ext.${name} under [defaults] in ansible.cfg.`)
}

/** How far a value must be rendered to be assigned: unpacking reads its members, and a namespace hides them. */
function depthOf(target: Assignee): number {
  if (Array.isArray(target)) return 1 + Math.max(...target.map(depthOf))
  return target.attribute === undefined ? 0 : Infinity
}

async function runLoop(syntax: ForLoop, source: Value, depth: number, frame: Frame): Promise<Jump> {
  const { scope, rendering } = frame
  const levels = depthOf(syntax.target)
  const scopeFor = (item: Value): Awaitable<Scope> =>
    after(renderTo(levels, item, rendering.templar), own => new Scope(scope).assign(syntax.target, own))
  const items: Value[] = []
  rendering.templar.spend(iterate(source).length)
  for (const item of iterate(source)) {
    if (syntax.filter) await rendering.templar.yieldToEventLoop()
    if (!syntax.filter || truthy(await reach(syntax.filter, await scopeFor(item), rendering))) items.push(item)
  }
  if (items.length === 0) return run(syntax.otherwise, { ...frame, scope: new Scope(scope) })

  const loop = new Loop(items, depth, async ({ args: [inner = null] }) => {
    if (!syntax.recursive) throw new InputError("To call loop(), add 'recursive' to the for tag.")
    const output = new Output()
    await rendering.inside(() => runLoop(syntax, inner, depth + 1, { ...frame, output }))
    return handBack(await output.value(rendering.templar), frame)
  })
  for (const [position, item] of items.entries()) {
    loop.position = position
    await rendering.templar.yieldToEventLoop()
    const inner = (await scopeFor(item)).assign({ name: 'loop' }, loop)
    if ((await run(syntax.body, { ...frame, scope: inner })) === 'break') break
  }
}

class Macro extends Callable {
  override readonly typeName = 'macro'

  constructor(syntax: MacroSyntax, frame: Frame) {
    super(
      given =>
        frame.rendering.inside(async () =>
          handBack(await capture(syntax.body, frame, await bindMacro(syntax, given, frame)), frame),
        ),
      true,
      0,
    )
  }
}

async function bindMacro({ parameters }: MacroSyntax, { args, kwargs }: Call, frame: Frame): Promise<Scope> {
  const scope = new Scope(frame.scope)
  const rest = new Map(kwargs)
  for (const [n, { name, fallback }] of [...parameters, { name: 'caller', fallback: undefined }].entries()) {
    const given = n < Math.min(args.length, parameters.length) ? args[n] : rest.get(name)
    rest.delete(name)
    if (given !== undefined) scope.own.set(name, given)
    else if (fallback) scope.own.set(name, await evaluate(fallback, scope, frame.rendering))
    else if (name !== 'caller') scope.own.set(name, new Undefined(`the parameter '${name}' was not given`))
  }
  scope.own.set('varargs', tuple(args.slice(parameters.length))).set('kwargs', rest)
  return scope
}

function renderBlock([body = [], ...inherited]: Statement[][], frame: Frame): Promise<Value> {
  const scope = new Scope(frame.scope)
  if (inherited.length)
    scope.own.set(
      'super',
      builtin('', () => renderBlock(inherited, frame)),
    )
  return frame.rendering.inside(async () => handBack(await capture(body, frame, scope), frame))
}

async function load(
  source: Expression,
  { scope, rendering }: Frame,
  mayBeMissing: boolean,
): Promise<TemplateFile | undefined> {
  const value = await evaluate(source, scope, rendering)
  const names = (Array.isArray(value) ? value : [value]).map(asString)
  for (const name of names) {
    const file = rendering.files.load(name)
    if (file) return file
  }
  if (!mayBeMissing) throw new InputError(`The template ${names.join(' or ')} was not found.`)
  return undefined
}

async function renderOther(file: TemplateFile | undefined, scope: Scope, rendering: Rendering): Promise<Value> {
  return file
    ? rendering.inside(() => renderTemplate(parseLocated(file, rendering.files.syntax).body, scope, rendering, file))
    : null
}

async function importNames(statement: Statement & { type: 'import' }, frame: Frame): Promise<void> {
  const inner = statement.withContext ? new Scope(frame.scope) : new Scope(undefined, false)
  await renderOther(await load(statement.source, frame, false), inner, frame.rendering)
  if (typeof statement.as === 'string') return void frame.scope.own.set(statement.as, new Namespace(inner.own))
  for (const [name, alias] of statement.as) {
    frame.scope.own.set(alias, inner.own.get(name) ?? new Undefined(`the imported template has no '${name}'`))
  }
}
