import { configHash } from '../../values/config-hash.js'
import { InputError } from '../../values/input-error.js'
import { objectAt, textAt, toJson } from '../../values/json.js'
import { builtin, type Library } from '../callable.js'

export const KUBERNETES_FILTERS: Library = {
  k8s_config_resource_name: builtin('resource', resource => {
    const object = objectAt(toJson(resource))
    const name = textAt(object, 'metadata', 'name')
    if (!name) throw new InputError('the resource must have a metadata.name key to generate a resource name.')
    return `${name}-${configHash(object)}`
  }),
}
