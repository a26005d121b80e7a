import fs from 'node:fs'
import { execa } from 'execa'
import { folderWith } from '../command.js'

/** A self-signed certificate for 127.0.0.1: its files, and `tls` for a server. */
export async function newCertificate(name = 'test') {
  const folder = folderWith()
  const [cert, key] = [`${folder}/cert.pem`, `${folder}/key.pem`]
  await execa`openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=${name} -addext subjectAltName=IP:127.0.0.1 -out ${cert} -keyout ${key}`
  return { folder, cert, key, tls: { cert: fs.readFileSync(cert), key: fs.readFileSync(key) } }
}
