import { posix } from 'node:path'
import { InputError } from '../../../values/input-error.js'
import { tuple, type Value } from '../../../values/value.js'
import { builtin, type Library } from '../../callable.js'
import { asList, asString } from '../../convert.js'
import type { Callable } from '../../engine.js'

// Node's own basename, dirname and join tidy a path where Python's keep it as it is: `a/` has an empty base name.

const ofPath = (run: (path: string) => Value): Callable => builtin('path', path => run(asString(path)))

function splitAt(path: string, separators: string): [head: string, tail: string] {
  const cut = Math.max(...Array.from(separators, separator => path.lastIndexOf(separator))) + 1
  let end = cut
  while (end > 0 && separators.includes(path.charAt(end - 1))) end--
  return [path.slice(0, end || cut), path.slice(cut)]
}

function splitDrive(path: string): [drive: string, rest: string] {
  const [drive = ''] = /^[\\/]{2}(\?[\\/]UNC[\\/])?[^\\/]*([\\/][^\\/]*)?|^[^\\/]:/i.exec(path) ?? []
  return [drive, path.slice(drive.length)]
}

function joinPaths(parts: string[]): string {
  if (parts.length === 0) throw new InputError('there are no paths to join.')
  return parts.reduce((path, part) => (part.startsWith('/') ? part : path.replace(/[^/]$/, '$&/') + part))
}

function commonPath(paths: string[]): string {
  const [first, ...others] = paths.map(path => path.split('/').filter(part => part && part !== '.'))
  const roots = new Set(paths.map(path => (path.startsWith('/') ? '/' : '')))
  if (!first || roots.size > 1) throw new InputError('give one path or more, all absolute or all relative.')
  const differing = first.findIndex((part, n) => others.some(other => other[n] !== part))
  return [...roots].join('') + first.slice(0, differing < 0 ? undefined : differing).join('/')
}

export const PATH_FILTERS: Library = {
  basename: ofPath(path => splitAt(path, '/')[1]),
  dirname: ofPath(path => splitAt(path, '/')[0]),
  splitext: ofPath(path => {
    const extension = posix.extname(splitAt(path, '/')[1].replace(/^\.+/, ''))
    return tuple([path.slice(0, path.length - extension.length), extension])
  }),
  normpath: ofPath(path => (/^\/\/(?!\/)/.test(path) ? '/' : '') + posix.normalize(path).replace(/(?<=.)\/$/, '')),
  relpath: builtin('path, start=', (path, start = null) => {
    if (path === '') throw new InputError('the path is empty.')
    return posix.relative(asString(start ?? '.'), asString(path)) || '.'
  }),
  path_join: builtin('paths', paths => (typeof paths === 'string' ? paths : joinPaths(asList(paths).map(asString)))),
  commonpath: builtin('paths', paths => commonPath(asList(paths).map(asString))),
  win_basename: ofPath(path => splitAt(splitDrive(path)[1], '\\/')[1]),
  win_dirname: ofPath(path => splitDrive(path)[0] + splitAt(splitDrive(path)[1], '\\/')[0]),
  win_splitdrive: ofPath(path => tuple(splitDrive(path))),
}
