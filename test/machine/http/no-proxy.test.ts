import fc from 'fast-check'
import t from 'tap'
import { bypassesProxy } from '../../../src/machine/http/no-proxy.js'

for (const [host, list, expected] of [
  ['api.example.com:6443', 'other, .Example.com', true],
  ['api.example.com:6443', '*.example.com', true],
  ['api.example.com:6443', 'api.example.com:6443', true],
  ['api.example.com:6443', 'api.example.com:8443', false],
  ['api.notexample.com', 'example.com', false],
  ['api.example.com', ',.,', false],
  ['api.example.com', '*', true],
  ['10.1.2.3', '10.0.0.0/8', true],
  ['11.1.2.3', '10.0.0.0/8,11.0.0.0/99,::/0', false],
  ['[fd00::1]:6443', 'fd00::/8', true],
])
  t.equal(bypassesProxy(new URL(`https://${host}`), list), expected, `${host} in ${list}`)

t.doesNotThrow(() => {
  const isInOwnNetwork = (address, bits) => bypassesProxy(new URL(`https://${address}`), `${address}/${bits}`)
  fc.assert(fc.property(fc.ipV4(), fc.nat(32), isInOwnNetwork), { seed: 1 })
}, 'an address is in every network that starts with it')
