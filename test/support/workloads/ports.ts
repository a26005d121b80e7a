/** `name:number/protocol>target`, of which only the number is needed. */
export function port(text, key = 'port') {
  const [, name, number, protocol, target] = /^(?:([\w-]+):)?(\d+)(?:\/(\w+))?(?:>(\d+))?$/.exec(text)
  return {
    ...(name && { name }),
    [key]: +number,
    ...(protocol && { protocol }),
    ...(target && { targetPort: +target }),
  }
}
export const textOf = ({ name, port: number, containerPort, protocol, targetPort = number }) =>
  `${name ? `${name}:` : ''}${number ?? containerPort}${protocol === 'TCP' ? '' : `/${protocol}`}${targetPort === number ? '' : `>${targetPort}`}`
export const portsIn = (given, key) =>
  typeof given === 'string' ? given.split(' ').map(each => port(each, key)) : given
