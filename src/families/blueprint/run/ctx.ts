import fs from 'node:fs'
import path from 'node:path'
import toPath from 'lodash/toPath.js'
import { InputError } from '../../../values/input-error.js'
import {
  dig,
  isObject,
  numberAt,
  objectAt,
  stringifyJson,
  textAt,
  type Json,
  type JsonObject,
} from '../../../values/json.js'
import { containerOf } from '../plan/instances.js'
import type { ScriptCall } from '../plan/scripts.js'
import { renderFile } from '../render.js'
import type { Deployment } from './deployment.js'

const asText = (word: Json | undefined): string => (typeof word === 'string' ? word : stringifyJson(word))
const asName = (word: Json | undefined): string => asText(word ?? '').replaceAll('-', '_')
/** A list is a path already; text such as `a.b[0]` is split into one. */
const asPath = (words: Json[]): string[] =>
  words.flatMap(word => (Array.isArray(word) ? word.map(asText) : toPath(asText(word))))

/** What `ctx` means in one run of one script, whatever its language. */
export class ScriptContext {
  readonly reads = new Set<string>()
  verdict: { kind: 'abort' | 'retry'; message: string; seconds?: number } | undefined
  lastLogged = ''

  constructor(
    private readonly id: string,
    private readonly call: ScriptCall,
    private readonly attempt: number,
    private readonly deployment: Deployment,
  ) {}

  /** A download's target is taken from `cwd`, where the script is by now. */
  async answer(words: Json[], scratch: string, cwd = '.'): Promise<Json> {
    const [name, rest] = [asName(words[0]), words.slice(1)]
    const { deployment, call } = this
    if (name === 'node' || name === 'instance') return this.about('node', words)
    if (name === 'source' || name === 'target') {
      if (!call.target) throw new InputError(`Only the operation of a relationship has a ${name}.`)
      return this.about(name === 'source' ? 'node' : name, rest)
    }
    if (name === 'logger') {
      this.lastLogged = rest.slice(1).map(asText).join(' ')
      deployment.ctx.progress(`${this.id}: ${this.lastLogged}`)
      return null
    }
    if (name === 'abort_operation' || name === 'retry_operation') {
      const seconds = numberAt(rest, 1) ?? numberAt(rest, 1, 'retry_after') ?? (Number(textAt(rest, 1)) || undefined)
      this.verdict = { kind: name === 'abort_operation' ? 'abort' : 'retry', message: asText(rest[0] ?? name), seconds }
      return null
    }
    if (/^(get|download)_resource(_and_render)?$/.test(name)) return this.resource(name, rest, scratch, cwd)
    // Only a manager's workflows read what an operation returns.
    if (name === 'returns') return null
    const facts = {
      type: call.target ? 'relationship-instance' : 'node-instance',
      deployment: { id: deployment.request.name },
      blueprint: { id: deployment.request.name },
      operation: { name: call.name, retry_number: this.attempt, max_retries: call.max_retries ?? null },
      workflow_id: deployment.request.isUninstall ? 'uninstall' : 'install',
      inputs: call.inputs,
    }
    return known(dig(facts, ...words.map(asName)), words)
  }

  private about(side: 'node' | 'target', words: Json[]): Json {
    const { deployment } = this
    const id = side === 'target' ? (this.call.target ?? '') : this.id
    const record = deployment.state.records.get(id)
    const [topic, rest] = [words.slice(0, 2).map(asName).join(' '), words.slice(2)]
    if (topic === 'node properties') {
      const keys = asPath(rest)
      this.reads.add(`${side}:${keys[0] ?? ''}`)
      return known(dig(deployment.propertiesOf(id), ...keys), words)
    }
    if (topic === 'instance runtime_properties') {
      // `KEY VALUE` in Cloudify 3 and 4.0, `KEY… = VALUE` since.
      const keyCount = rest.at(-2) === '=' && rest.length > 2 ? rest.length - 2 : rest.length === 2 ? 1 : 0
      if (!keyCount) return dig(deployment.attributesOf(id), ...asPath(rest)) ?? null
      if (record)
        record.runtime_properties = objectAt(
          withItem(record.runtime_properties, asPath(rest.slice(0, keyCount)), rest.at(-1)),
        )
      return null
    }
    if (topic === 'instance forget') {
      delete record?.runtime_properties[asText(rest[0])]
      return null
    }
    const node = {
      id: record?.node,
      name: record?.node,
      type: record?.type,
      unread_properties: deployment.propertiesOf(id),
    }
    const instance = { id, index: deployment.instances.get(id)?.index ?? null, host_ip: this.addressOf(id) }
    return known(dig({ node, instance }, ...words.map(asName)), words)
  }

  private addressOf(id: string): Json {
    const { deployment } = this
    const instance = deployment.instances.get(id)
    const container = instance && containerOf(instance)
    return (
      deployment.attributesOf(id).ip ||
      deployment.propertiesOf(id).ip ||
      (container ? this.addressOf(container.id) : null)
    )
  }

  private async resource(verb: string, [name, options]: Json[], scratch: string, cwd: string): Promise<string> {
    const { ctx, folder } = this.deployment
    const file = path.resolve(folder, asText(name))
    this.reads.add(`file:${path.relative(folder, file)}`)
    let content = ctx.files.readSource(file)
    if (verb.endsWith('render')) {
      if (/\bnode\W+properties/.test(content.toString())) this.reads.add('node:')
      const variables = { ...objectAt(options, 'template_variables'), ctx: this.forTemplates() }
      content = Buffer.from(await renderFile(file, variables, ctx))
    }
    if (verb.startsWith('get')) return content.toString()
    const given = typeof options === 'string' ? options : textAt(options, 'target_path')
    const target = given
      ? path.resolve(folder, cwd, given)
      : path.join(fs.mkdtempSync(`${scratch}/file-`), path.basename(file))
    await ctx.files.replace(target, content)
    return target
  }

  private forTemplates(): JsonObject {
    const { deployment } = this
    const party = (id: string): JsonObject => ({
      node: { id: deployment.state.records.get(id)?.node, properties: deployment.propertiesOf(id) },
      instance: { id, runtime_properties: deployment.attributesOf(id), host_ip: this.addressOf(id) },
    })
    const sides = this.call.target ? { source: party(this.id), target: party(this.call.target) } : party(this.id)
    return { ...sides, deployment: { id: deployment.request.name } }
  }
}

function known(value: Json | undefined, words: Json[]): Json {
  if (value === undefined || words.length === 0) throw new InputError(`There is no '${words.map(asText).join(' ')}'.`)
  return value
}

/** A copy with one item set, and the mappings that lead to it made. */
function withItem(holder: Json | undefined, [key, ...deeper]: string[], item: Json = null): Json {
  if (key === undefined) return item
  const inner = withItem(dig(holder, key), deeper, item)
  if (Array.isArray(holder) && /^\d+$/.test(key)) return holder.toSpliced(Number(key), 1, inner)
  return { ...(isObject(holder) && holder), [key]: inner }
}
