import fs from 'node:fs'
import path from 'node:path'

/** The licences of the packages that `files`, the inputs of a bundle, belong to. */
export function noticesFor(root, files) {
  const folders = new Set(files.flatMap(file => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []))
  const notices = new Set(Array.from(folders, folder => noticeOf(path.resolve(root, folder))))
  const heading = 'command.js and command.cache hold code of these packages.'
  return `${[heading, ...[...notices].sort()].join(`\n\n${'-'.repeat(80)}\n\n`)}\n`
}

function noticeOf(folder) {
  const read = name => fs.readFileSync(path.join(folder, name), 'utf8').trim()
  const { name, version, license, author, main = 'index.js' } = JSON.parse(read('package.json'))
  const texts = fs
    .readdirSync(folder)
    .filter(file => /^(licen[cs]e|copying|notice)/i.test(file))
    .map(read)
  // A package with no such file has its terms in the comments that open its code.
  if (!texts.length) texts.push(`By ${author?.name ?? author}.`, /^(\s*\/\*[^]*?\*\/)*/.exec(read(main))[0])
  return [`${name} ${version}${license ? ` (${license})` : ''}`, ...texts].join('\n\n')
}
