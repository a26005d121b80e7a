import fs from 'node:fs'
import path from 'node:path'
import { readSystemFile } from '../../../machine/system-files.js'
import type { JsonObject } from '../../../values/json.js'

const BY_UUID = '/dev/disk/by-uuid'

/** The mounts of devices and of other machines' folders. The latter get no sizes, since a dead server would hang the run. */
export function mountFacts(table = readSystemFile('/proc/mounts')): JsonObject {
  if (!table) return {}
  const uuids = uuidsByDevice()
  const mounts = table.split('\n').flatMap(line => {
    const [device = '', mount = '', fstype, options, dump, passno] = line.split(' ').map(unescapeOctal)
    if (!/^[/\\]|:\//.test(device) || fstype === 'none') return []
    const sizes = /^\/[^/]/.test(device) ? sizesOf(mount) : {}
    const uuid = uuids.get(device) ?? 'N/A'
    return { mount, device, fstype, options, dump: Number(dump), passno: Number(passno), ...sizes, uuid }
  })
  return { mounts }
}

const unescapeOctal = (field: string): string =>
  field.replace(/\\([0-7]{3})/g, (_, digits: string) => String.fromCharCode(parseInt(digits, 8)))

function uuidsByDevice(): Map<string, string> {
  try {
    return new Map(
      fs.readdirSync(BY_UUID).map(uuid => [path.resolve(BY_UUID, fs.readlinkSync(`${BY_UUID}/${uuid}`)), uuid]),
    )
  } catch {
    return new Map()
  }
}

function sizesOf(mount: string): JsonObject {
  try {
    const { bsize, blocks, bavail, files, ffree } = fs.statfsSync(mount)
    return {
      size_total: bsize * blocks,
      size_available: bsize * bavail,
      block_size: bsize,
      block_total: blocks,
      block_available: bavail,
      block_used: blocks - bavail,
      inode_total: files,
      inode_available: ffree,
      inode_used: files - ffree,
    }
  } catch {
    return {}
  }
}
