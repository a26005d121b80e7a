import fs from 'node:fs'
import path from 'node:path'
import t from 'tap'
import { ansibleEnv, skip } from '../support/ansible.js'
import { contains, lacks } from '../support/assertions.js'
import { folderWith, play } from '../support/command.js'

/** It stands in for kubectl and oc: it notes how it was called, with its first kubeconfig, and runs the line here. */
const STAND_IN = `#!/bin/sh
while [ "$1" != -- ]; do
  case $1 in --kubeconfig=*) KUBECONFIG=\${1#*=} ;; esac
  words="$words $1"; shift
done
shift
case $words in *absent*) echo 'Error from server (NotFound): pods "absent" not found' >&2; exit 1 ;; esac
case $words in *forgetful*) "$@"; exit 0 ;; *cut-off*) "$@" 2>/dev/null; exit 0 ;; esac
export CALL="\${0##*/}$words" FIRST="\${KUBECONFIG%%:*}" KUBECONFIG
exec "$@"
`
const programs = folderWith({ kubectl: STAND_IN, oc: STAND_IN })
const SAY = `printf '%s\\n' "$CALL" "$KUBECONFIG" "$MINE" "$(ls -l "$FIRST" | cut -c1-10)" "$(cat "$FIRST")"`

t.test('the options of a pod reach kubectl, and no credential is on its command line', { skip }, async t => {
  const hosts = `all:
  vars: {ansible_connection: kubernetes.core.kubectl}
  hosts:
    plain: {ansible_host: web-0}
    flags:
      ansible_kubectl_pod: deploy/web
      ansible_kubectl_container: app
      ansible_kubectl_namespace: ''
      ansible_kubectl_kubeconfig: loses
      ansible_kubectl_config: own.yml
      ansible_kubectl_context: prod
      ansible_kubectl_host: https://127.0.0.1:1
      ansible_kubectl_cert_file: a.crt
      ansible_kubectl_client_key: a.key
      ansible_kubectl_ssl_ca_cert: ca.crt
      ansible_kubectl_validate_certs: false
      ansible_kubectl_extra_args: --as=ann -v 0
      ansible_kubectl_local_env_vars: {MINE: 7}
    token: {ansible_connection: community.okd.oc, ansible_oc_api_key: canary-token, ansible_oc_kubeconfig: own.yml}
    password: {ansible_kubectl_user: ann, ansible_kubectl_extra_args: --password canary-password -s https://127.0.0.1:1}
    inline: {ansible_kubectl_kubeconfig: {users: [{name: a, user: {token: canary-inline}}]}}
    absent: {}
    no-config: {ansible_kubectl_token: canary-token}
    option: {ansible_kubectl_pod: --help}`
  const playbook = `
- hosts: all
  gather_facts: false
  tasks:
    - raw: |-
        ${SAY} > {{ playbook_dir }}/{{ inventory_hostname }}.txt
    - raw: cat "$FIRST" || true`
  const env = { ...ansibleEnv, PATH: `${programs}:${ansibleEnv.PATH}`, K8S_AUTH_NAMESPACE: 'shop' }
  const files = { 'hosts.yml': hosts, 'own.yml': '{}' }
  const { cwd, recap, output } = await play(playbook, { files, args: ['-i', 'hosts.yml', '-v'], env })
  const seen = host => fs.readFileSync(path.join(cwd, `${host}.txt`), 'utf8').split('\n')
  const usersOf = host => JSON.parse(seen(host)[4]).users.map(({ user }) => user)

  t.equal(seen('plain')[0], 'kubectl --namespace=shop exec -i web-0')
  t.strictSame(seen('flags').slice(0, 3), [
    'kubectl --kubeconfig=own.yml --context=prod --server=https://127.0.0.1:1 --client-certificate=a.crt ' +
      '--client-key=a.key --certificate-authority=ca.crt --insecure-skip-tls-verify=true --as=ann -v 0 ' +
      'exec -i deploy/web --container=app',
    'own.yml',
    '7',
  ])
  t.equal(seen('token')[0], 'oc --user=trueup --namespace=shop exec -i token')
  t.equal(seen('token')[1].split(':')[1], path.join(cwd, 'own.yml'))
  t.equal(seen('password')[0], 'kubectl --user=trueup --namespace=shop --server=https://127.0.0.1:1 exec -i password')
  t.strictSame(['token', 'password', 'inline'].flatMap(usersOf), [
    { token: 'canary-token' },
    { username: 'ann', password: 'canary-password' },
    { token: 'canary-inline' },
  ])
  for (const host of ['token', 'password', 'inline']) {
    t.equal(seen(host)[3], '-rw-------')
    t.equal(fs.existsSync(seen(host)[1].split(':')[0]), false, 'the private kubeconfig is gone')
  }
  contains(t, output, 'username')
  lacks(t, output, 'canary')
  t.strictSame(
    [recap.absent, recap['no-config'], recap.option],
    [{ unreachable: 1 }, { unreachable: 1 }, { failed: 1 }],
  )
  contains(t, output, 'pods \\"absent\\" not found')
})

t.test("kubectl's status of 0 does not count, as it gives that for a lost connection too", { skip }, async t => {
  const { recap, output } = await play(
    `
- hosts: all
  gather_facts: false
  tasks:
    - {raw: printf oops >&2; exit 3, register: raw, failed_when: "[raw.rc, raw.stderr] != [3, 'oops']"}`,
    {
      args: ['-i', 'forgetful,cut-off', '-c', 'kubectl'],
      env: { ...ansibleEnv, PATH: `${programs}:${ansibleEnv.PATH}` },
    },
  )
  t.strictSame(recap, { forgetful: { ok: 1, changed: 1 }, 'cut-off': { unreachable: 1 } }, output)
})
