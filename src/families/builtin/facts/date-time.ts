import path from 'node:path'
import { readSystemFile } from '../../../machine/system-files.js'
import { DateTime } from '../../../values/datetime.js'
import type { JsonObject } from '../../../values/json.js'

const WEEKDAYS = ['Sunday', 'Monday', 'Tuesday', 'Wednesday', 'Thursday', 'Friday', 'Saturday']
const DAY_MS = 86_400_000

export function dateTimeFacts(now = new Date()): JsonObject {
  const offset = -now.getTimezoneOffset()
  const local = new Date(now.getTime() + offset * 60_000)
  const [year, month, day, hour, minute, second, millis] = local.toISOString().split(/\D/)
  const daysPast = Math.floor((local.getTime() - Date.UTC(Number(year))) / DAY_MS)
  const weekday = local.getUTCDay()
  const epoch = String(Math.floor(now.getTime() / 1000))
  const basic = `${year}${month}${day}T${hour}${minute}${second}`
  const { standard, summer = standard } = readZoneNames()
  const winterOffset = Math.min(...[0, 6].map(index => -new Date(now.getFullYear(), index).getTimezoneOffset()))
  return {
    date_time: {
      year,
      month,
      weekday: WEEKDAYS[weekday],
      weekday_number: String(weekday),
      weeknumber: String(Math.floor((daysPast + 7 - ((weekday + 6) % 7)) / 7)).padStart(2, '0'),
      day,
      hour,
      minute,
      second,
      epoch,
      epoch_int: epoch,
      date: `${year}-${month}-${day}`,
      time: `${hour}:${minute}:${second}`,
      iso8601_micro: now.toISOString().replace('Z', '000Z'),
      iso8601: now.toISOString().replace(/\.\d+/, ''),
      iso8601_basic: `${basic}${millis}000`,
      iso8601_basic_short: basic,
      tz: offset > winterOffset ? summer : standard,
      tz_dst: summer,
      tz_offset: new DateTime(0, offset).zone(''),
    },
  }
}

/** A zone's file ends in its rule, such as CET-1CEST,M3.5.0. Intl is slow to start, and would say GMT+1. */
function readZoneNames(): { standard: string; summer?: string } {
  const zone = process.env.TZ?.replace(/^:/, '') ?? '/etc/localtime'
  const rule = readSystemFile(path.resolve('/usr/share/zoneinfo', zone)).split('\n').at(-1) || zone
  const [, standard = 'UTC', summer] = /^(\p{L}+|<.*?>)[-+\d:]+(\p{L}+|<.*?>)?/u.exec(rule) ?? []
  return { standard: standard.replace(/[<>]/g, ''), summer: summer?.replace(/[<>]/g, '') }
}
