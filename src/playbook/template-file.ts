import os from 'node:os'
import path from 'node:path'
import { localAccounts } from '../machine/accounts.js'
import type { Engine, FileOptions } from '../templating/engine.js'
import { DEFAULT_SYNTAX, type SyntaxOptions } from '../templating/syntax/delimiters.js'
import { DateTime } from '../values/datetime.js'
import { toText } from '../values/text.js'
import { Computed, dictOf, type Dict, type Value } from '../values/value.js'
import { foldersFor, type LookupContext } from './lookups/define.js'
import { findOnPath } from './lookups/search-path.js'

export interface TemplateFileOptions {
  syntax?: Partial<SyntaxOptions>
  /** Laid over the task's variables. */
  variables?: Dict
  /** Where the result will be written. */
  dest?: string
  readsBack?: FileOptions['readsBack']
}

/**
 * Finds a template on the search path and renders it. As in Ansible, one that prints a lone value gives that value
 * with its type, and one that prints nothing gives null.
 */
export async function renderTemplateFile(
  name: string,
  context: LookupContext,
  engine: Engine,
  { syntax, variables = new Map(), dest, readsBack }: TemplateFileOptions = {},
): Promise<Value> {
  const file = findOnPath(name, 'templates', context)
  const text = context.readText(file)
  const rules = { ...DEFAULT_SYNTAX, ...syntax }
  if (isPlainText(text, rules)) return text
  const { mtimeMs, uid } = context.files.stat(file) ?? { mtimeMs: 0, uid: 0 }
  const own = dictOf({
    ansible_managed:
      engine.variables.get('ansible_managed') === undefined
        ? new Computed(() => notice(context, engine, mtimeMs))
        : undefined,
    template_host: os.hostname(),
    template_path: name,
    template_fullpath: file,
    template_destpath: dest ?? null,
    template_uid: new Computed(() => localAccounts('user').find(({ id }) => id === uid)?.name ?? uid),
    template_mtime: localTime(mtimeMs),
    template_run_date: localTime(Date.now()),
  })
  engine.host.unknowns?.add([own.get('template_mtime'), own.get('template_run_date')])
  const folder = path.dirname(file)
  const searched = foldersFor([...context.searchPath(), context.cwd], 'templates')
  // Ansible's lookup looks beside the template first, and its action last.
  const folders = dest === undefined ? [folder, ...searched] : [...searched, ...foldersFor([folder], 'templates')]
  return engine
    .with(new Map([...own, ...variables]))
    .renderFile({ file, text }, { syntax: rules, readsBack, load: loaderIn(folders, context) })
}

/** Ansible leaves such a file as it is, line endings and all. Here a `newline_sequence` that asks for others is honoured. */
function isPlainText(text: string, rules: SyntaxOptions): boolean {
  const openers = [rules.variable_start_string, rules.block_start_string, rules.comment_start_string, '#jinja2:']
  return rules.newline_sequence === '\n' && !openers.some(opener => text.includes(opener))
}

/** Finds what a template written in the playbook itself includes or imports. */
export const templateLoader = (context: LookupContext): FileOptions['load'] =>
  loaderIn(foldersFor([...context.searchPath(), context.cwd], 'templates'), context)

const loaderIn =
  (folders: string[], context: LookupContext): FileOptions['load'] =>
  name => {
    // Jinja takes every name as relative, and lets none climb out of its folder.
    if (name.split('/').includes('..')) return undefined
    const file = context.files.seekIn(folders, `./${name}`, stats => stats.isFile())
    return file === undefined ? undefined : { file, text: context.readText(file) }
  }

/** The setting may hold strftime's codes, `{file}`, `{host}` and `{uid}`, and templates with their braces doubled. */
async function notice(context: LookupContext, engine: Engine, modified: number): Promise<Value> {
  if (context.managedNotice === undefined) return 'Ansible managed'
  const text = context.managedNotice.replace(/\{\{|\}\}|\{(file|host|uid)\}/g, (brace, field?: string) =>
    field ? `{{ template_${field === 'file' ? 'path' : field} }}` : brace.charAt(0),
  )
  return context.author(toText(await engine.apply('filter', 'strftime', [text, Math.floor(modified / 1000)])))
}

const localTime = (millis: number): DateTime =>
  new DateTime(Math.round((millis - new Date(millis).getTimezoneOffset() * 60_000) * 1000))
