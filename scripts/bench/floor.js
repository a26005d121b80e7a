// The floor: a GET and a PATCH for each object through `kubectl proxy`, and nothing else.
// Usage: node floor.js OBJECTS.json AT_ONCE
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import http from 'node:http'
import { text } from 'node:stream/consumers'

const [file, atOnce] = process.argv.slice(2)
const socketPath = `${file}.socket`
fs.rmSync(socketPath, { force: true })
const proxy = spawn('kubectl', ['proxy', `--unix-socket=${socketPath}`])
await once(proxy.stdout, 'data')

async function send(method, path, body) {
  const headers = { 'content-type': 'application/strategic-merge-patch+json' }
  const [response] = await once(http.request({ socketPath, method, path, headers }).end(body), 'response')
  const answer = JSON.parse(await text(response))
  if (response.statusCode !== 200) throw new Error(answer.message)
}

const queue = JSON.parse(fs.readFileSync(file, 'utf8')).values()
async function work() {
  for (const object of queue) {
    const { apiVersion, kind, metadata } = object
    const root = `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}`
    const path = `${root}/namespaces/${metadata.namespace}/${kind.toLowerCase()}s/${metadata.name}`
    await send('GET', path)
    await send('PATCH', path, JSON.stringify(object))
  }
}
await Promise.all(Array.from({ length: Number(atOnce) }, work)).finally(() => proxy.kill())
