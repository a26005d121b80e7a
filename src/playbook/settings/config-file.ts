import path from 'node:path'
import { expandPath } from '../../machine/files/expand-path.js'
import { readTextFile } from '../../machine/files/text-file.js'
import { readSections, type Section } from '../../values/ini.js'
import type { Location } from '../../values/input-error.js'
import { isFile, isFolder, isReadable, statOf } from '../paths.js'

/** The ansible.cfg in use, if there is one. */
export class ConfigFile {
  readonly path: string | undefined
  /** The one in the current folder, if it was passed over because anyone could have put it there. */
  readonly distrusted: string | undefined
  private readonly text: string = ''
  private readonly sections = new Map<string, Section>()

  constructor(env: NodeJS.ProcessEnv, cwd: string) {
    const inFolder = (place: string): string => (isFolder(place) ? path.join(place, 'ansible.cfg') : place)
    const named = env.ANSIBLE_CONFIG ? inFolder(path.resolve(cwd, expandPath(env.ANSIBLE_CONFIG, env))) : undefined
    const here = path.join(cwd, 'ansible.cfg')
    const isOpen = ((statOf(cwd)?.mode ?? 0) & 0o002) !== 0
    const places = [named ?? [], isOpen ? [] : here, expandPath('~/.ansible.cfg', env), '/etc/ansible/ansible.cfg']
    this.path = places.flat().find(file => isFile(file) && isReadable(file))
    this.distrusted = isOpen && !(named && this.path === named) && isFile(here) ? here : undefined
    if (!this.path) return
    this.text = readTextFile(this.path).replace(/[ \t];.*/g, '')
    this.sections = readSections(this.text, this.path, { fold: key => key.toLowerCase(), allowNoValue: false })
  }

  /** The value of `section.key`, as written. */
  get(name: string): string | undefined {
    const [section = '', key = ''] = name.split('.')
    const own = this.sections.get(section)
    return own && (own.get(key) ?? this.sections.get('DEFAULT')?.get(key) ?? undefined)
  }

  /** Each `section.key` that has a value. */
  get names(): string[] {
    const shared = [...(this.sections.get('DEFAULT')?.keys() ?? [])]
    return [...this.sections].flatMap(([section, own]) => [...own.keys(), ...shared].map(key => `${section}.${key}`))
  }

  locate(name: string): Location | undefined {
    const { path: file, text } = this
    const [section = '', key = ''] = name.split('.')
    const start = Math.max(0, text.search(new RegExp(String.raw`^\s*\[${section}\]`, 'm')))
    const offset = text.slice(start).search(new RegExp(String.raw`(?<=^[ \t]*)${key}\s*[=:]`, 'im'))
    return file === undefined ? undefined : { file, text, offset: start + Math.max(0, offset) }
  }
}
