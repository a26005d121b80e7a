/** What a request is about, as its path says. Discovery has no `plural`, and that of all groups no `group` either. */
export interface Subject {
  group?: string
  plural?: string
  namespace?: string
  name?: string
  subresource?: string
}

export function subjectOf(path: string): Subject {
  const [root, ...rest] = path
    .replace(/^\/openapi\/v3/, '')
    .split('/')
    .slice(1)
    .map(decodeURIComponent)
  if (root !== 'api' && root !== 'apis') return { group: '' }
  const [group, _version, ...steps] = root === 'api' ? ['', ...rest] : rest
  const isNamespaced = steps[0] === 'namespaces' && steps.length > 2 && !/^(status|finalize)$/.test(steps[2] ?? '')
  const [plural, name, subresource] = steps.slice(isNamespaced ? 2 : 0)
  return { group, plural, namespace: isNamespaced ? steps[1] : undefined, name, subresource }
}
