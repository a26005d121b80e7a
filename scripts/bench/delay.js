import { once } from 'node:events'
import fs from 'node:fs'
import net from 'node:net'

/** Puts the cluster `ms` further away, half in each direction. Gives a kubeconfig that leads through the delay. */
export async function delayed(kubeconfig, ms) {
  const text = fs.readFileSync(kubeconfig, 'utf8')
  const [address, port] = text.match(/127\.0\.0\.1:(\d+)/)
  const carry = (from, to) =>
    from
      .on('data', chunk => setTimeout(() => to.write(chunk), ms / 2))
      .on('close', () => setTimeout(() => to.destroy(), ms))
      .on('error', () => undefined)
  const relay = net.createServer({ noDelay: true }, near => {
    const far = net.connect({ host: '127.0.0.1', port: Number(port), noDelay: true })
    carry(near, far)
    carry(far, near)
  })
  await once(relay.listen(0, '127.0.0.1').unref(), 'listening')
  const far = `${kubeconfig}.${relay.address().port}`
  fs.writeFileSync(far, text.replace(address, `127.0.0.1:${relay.address().port}`), { mode: 0o600 })
  return far
}
