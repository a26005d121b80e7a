// What the workloads write: applications of five objects each, and a play of facts.

/** `count` objects. No replicas, so that the controllers take no time from the tools. */
export const objectsOf = (count, namespace) =>
  Array.from({ length: count / 5 }, (_, n) => application(`app-${n}`, namespace)).flat()

function application(name, namespace) {
  const labels = { app: name }
  const object = (apiVersion, kind, rest) => ({ apiVersion, kind, metadata: { name, namespace, labels }, ...rest })
  const container = {
    name: 'web',
    image: 'registry.example/web:1.4.2',
    ports: [{ containerPort: 8080 }],
    envFrom: [{ configMapRef: { name } }, { secretRef: { name } }],
    resources: { requests: { cpu: '100m', memory: '64Mi' } },
  }
  const template = { metadata: { labels }, spec: { serviceAccountName: name, containers: [container] } }
  return [
    object('v1', 'ServiceAccount'),
    object('v1', 'ConfigMap', { data: { LOG_LEVEL: 'info', NAME: name } }),
    object('v1', 'Secret', { stringData: { PASSWORD: `password-of-${name}` } }),
    object('v1', 'Service', { spec: { selector: labels, ports: [{ name: 'http', port: 80, targetPort: 8080 }] } }),
    object('apps/v1', 'Deployment', { spec: { replicas: 0, selector: { matchLabels: labels }, template } }),
  ]
}

export const playOf = (tasks, vars = {}) => [{ hosts: 'localhost', gather_facts: false, vars, tasks }]

/** Each fact builds on the one before, and the last is printed, so that the tools' answers can be compared. */
export function factsPlay(count) {
  const tasks = Array.from({ length: count }, (_, n) => ({
    name: `Fact ${n + 1}`,
    set_fact: {
      [`fact_${n + 1}`]: `{{ (fact_${n} ~ names[${n} % names | length]) | upper | replace('-', '_') | hash('sha1') }}`,
    },
    when: `fact_${n} | length > 3 and region in ['eu', 'us']`,
  }))
  const last = { debug: { msg: `answer={{ fact_${count} }}` } }
  return playOf([...tasks, last], { fact_0: 'seed', region: 'eu', names: ['web-a', 'web-b', 'db'] })
}

/** A loop that builds up `all` by `expression`. */
export const growingPlay = (count, expression) =>
  playOf([
    { set_fact: { all: `{{ ${expression} }}` }, loop: `{{ range(${count}) | list }}` },
    { debug: { msg: 'answer={{ all | length }}' } },
  ])

export const hostList = count => Array.from({ length: count }, (_, n) => `h${n},`).join('')

export const HOSTVARS_PLAY = playOf([
  { set_fact: { own: '{{ inventory_hostname }}' } },
  { debug: { msg: 'answer={{ hostvars[groups.all[0]].own }}{{ hostvars[inventory_hostname].own }}' } },
]).map(play => ({ ...play, hosts: 'all' }))

export const TEMPLATE = {
  apiVersion: 'template.openshift.io/v1',
  kind: 'Template',
  metadata: { name: 'application' },
  parameters: [{ name: 'NAME', required: true }],
  objects: application('${NAME}'),
}

/** Half of the tasks set an option in a file, and half keep a private key. What they left is printed as a digest. */
export function foreignPlay(count, folder) {
  const settings = `${folder}/settings.ini`
  const tasks = Array.from({ length: count }, (_, n) =>
    n % 2
      ? { 'community.crypto.openssl_privatekey': { path: `${folder}/${n}.key`, type: 'ECC', curve: 'secp256r1' } }
      : { 'community.general.ini_file': { path: settings, section: 'app', option: `key${n}`, value: `value${n}` } },
  )
  const left = `[lookup('file', '${settings}'), query('fileglob', '${folder}/*.key') | length]`
  return playOf([...tasks, { debug: { msg: `answer={{ ${left} | join | hash('sha1') }}` } }])
}
