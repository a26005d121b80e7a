import { InputError } from '../../values/input-error.js'

/** A protobuf message with no schema: each field's values, by its number. */
export class Message {
  private readonly fields = new Map<number, (Buffer | bigint)[]>()

  constructor(readonly bytes: Buffer = Buffer.alloc(0)) {
    let at = 0
    const take = (size: number): Buffer => {
      if (at + size > bytes.length) throw new InputError('The request is no protobuf message: it ends too soon.')
      return bytes.subarray(at, (at += size))
    }
    const varint = (): bigint => {
      let value = 0n
      for (let shift = 0n; shift < 70n; shift += 7n) {
        const byte = take(1).readUInt8()
        value |= BigInt(byte & 0x7f) << shift
        if (byte < 0x80) return value
      }
      throw new InputError('The request is no protobuf message: a number is too long.')
    }
    while (at < bytes.length) {
      const key = Number(varint())
      const [field, type] = [key >>> 3, key & 7]
      const value = type === 0 ? varint() : take(type === 2 ? Number(varint()) : type === 1 ? 8 : 4)
      const values = this.fields.get(field) ?? []
      this.fields.set(field, values)
      values.push(value)
    }
  }

  number(field: number): number | undefined {
    const value = this.fields.get(field)?.at(-1)
    return typeof value === 'bigint' ? Number(BigInt.asIntN(64, value)) : undefined
  }

  /** Go writes an unset text as an empty one, so both are undefined. */
  text(field: number): string | undefined {
    return this.buffers(field).at(-1)?.toString() || undefined
  }

  message(field: number): Message {
    return new Message(Buffer.concat(this.buffers(field)))
  }

  buffers(field: number): Buffer[] {
    return (this.fields.get(field) ?? []).filter(value => typeof value !== 'bigint')
  }
}

/** One field of text or of a nested message. Appended to a message, a text replaces and a nested message merges. */
export function encodeField(field: number, ...parts: (Buffer | string)[]): Buffer {
  const content = Buffer.concat(parts.map(part => Buffer.from(part)))
  const varint = (n: number): number[] => (n < 0x80 ? [n] : [(n & 0x7f) | 0x80, ...varint(n >>> 7)])
  return Buffer.concat([Buffer.from([...varint((field << 3) | 2), ...varint(content.length)]), content])
}
