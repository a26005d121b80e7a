const ESCAPE =
  /\\(?:(x[\da-fA-F]{2}|u[\da-fA-F]{4}|U00(?:0[\da-fA-F]|10)[\da-fA-F]{4})|([0-7]{1,3})|([ntrabfv\n\\'"]))/g
const CONTROLS: Record<string, string> = { n: '\n', t: '\t', r: '\r', a: '\x07', b: '\b', f: '\f', v: '\v', '\n': '' }

/** The backslash escapes of a Python string. One that Python does not know stays as it is. */
export const decodeEscapes = (text: string, { octal = true } = {}): string =>
  text.replace(ESCAPE, (escape, hex?: string, digits?: string, char: string = '') => {
    if (hex) return String.fromCodePoint(parseInt(hex.slice(1), 16))
    if (digits) return octal ? String.fromCodePoint(parseInt(digits, 8)) : escape
    return CONTROLS[char] ?? char
  })
