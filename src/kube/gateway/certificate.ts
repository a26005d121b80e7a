import { X509Certificate, generateKeyPairSync, sign } from 'node:crypto'

const [SEQUENCE, SET, BITS, OCTETS, UTF8, TIME, EXTENSIONS, ADDRESS] = [0x30, 0x31, 3, 4, 0x0c, 0x18, 0xa3, 0x87]
const hex = (text: string): Buffer => Buffer.from(text, 'hex')
const VERSION_3_SERIAL_1 = hex('a003020102020101')
const ECDSA_WITH_SHA256 = hex('300a06082a8648ce3d040302')
const COMMON_NAME = hex('0603550403')
const SUBJECT_ALT_NAME = hex('0603551d11')

/** A self-signed certificate for 127.0.0.1, which Node can read but not make. Its key never leaves this process. */
export function loopbackCertificate(): { cert: string; key: string } {
  const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' })
  const name = der(SEQUENCE, der(SET, der(SEQUENCE, COMMON_NAME, der(UTF8, 'trueup gateway'))))
  const always = der(SEQUENCE, der(TIME, '20000101000000Z'), der(TIME, '99991231235959Z'))
  const address = der(SEQUENCE, SUBJECT_ALT_NAME, der(OCTETS, der(SEQUENCE, der(ADDRESS, hex('7f000001')))))
  const key = publicKey.export({ type: 'spki', format: 'der' })
  const extensions = der(EXTENSIONS, der(SEQUENCE, address))
  const signed = der(SEQUENCE, VERSION_3_SERIAL_1, ECDSA_WITH_SHA256, name, always, name, key, extensions)
  const whole = der(SEQUENCE, signed, ECDSA_WITH_SHA256, der(BITS, hex('00'), sign('sha256', signed, privateKey)))
  return {
    cert: new X509Certificate(whole).toString(),
    key: privateKey.export({ type: 'pkcs8', format: 'pem' }).toString(),
  }
}

function der(tag: number, ...parts: (Buffer | string)[]): Buffer {
  const content = Buffer.concat(parts.map(part => Buffer.from(part)))
  const size = content.length
  const length = size < 0x80 ? [size] : size < 0x100 ? [0x81, size] : [0x82, size >> 8, size & 0xff]
  return Buffer.concat([Buffer.from([tag, ...length]), content])
}
