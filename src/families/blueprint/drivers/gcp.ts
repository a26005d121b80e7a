import omit from 'lodash/omit.js'
import { InputError } from '../../../values/input-error.js'
import { canonicalJson, dig, objectsAt, textAt, type JsonObject } from '../../../values/json.js'
import { invoke, type Driver, type DriverContext, type Subject } from './driver.js'
import { loginArgumentsOf, serviceAccountKeyOf } from './gcp-login.js'
import { cleanName, configOf, nameOf, textOf } from './gcp-names.js'

export type Settings = (subject: Subject, name: string, context: DriverContext) => JsonObject

export function gcpDriver(kind: string, settingsOf: Settings, scope?: 'region' | 'zone'): [string, Driver] {
  const module = `gcp_compute_${kind}`
  const driver: Driver = {
    loginOf: subject => ({ auth: configOf(subject).auth }),

    wantedBy(subject, context) {
      const config = configOf(subject)
      const name = nameOf(subject)
      const project = textAt(config, 'project') || textAt(serviceAccountKeyOf(config.auth, context), 'project_id')
      const where: JsonObject = { project: project ?? context.ctx.env.GCP_PROJECT, name }
      if (!where.project) throw new InputError('It has no project. Set gcp_config.project.')
      if (scope) {
        const place = textAt(subject.properties, scope) || textAt(config, scope)
        if (!place) throw new InputError(`It has no ${scope}. Set the property '${scope}'.`)
        where[scope] = cleanName(place)
      }
      return [{ where, settings: subject.properties.use_external_resource ? {} : settingsOf(subject, name, context) }]
    },

    maybeSame: (a, b) => canonicalJson(a) === canonicalJson(b),
    describe: where => `the ${kind} ${textAt(where, 'name')}`,

    async read({ name, ...place }, login, context) {
      const args = { ...loginArgumentsOf(login, context), ...place, filters: [`name = ${textOf(name)}`] }
      const result = await invoke(context.ctx, `${module}_info`, args)
      return objectsAt(result, 'resources').find(resource => resource.name === name)
    },

    async write({ where, settings }, login, context) {
      const result = await invoke(context.ctx, module, { ...loginArgumentsOf(login, context), ...settings, ...where })
      return { result, where, found: omit(result, 'changed', 'diff') }
    },

    remove: (where, login, context) =>
      invoke(context.ctx, module, { ...loginArgumentsOf(login, context), ...where, state: 'absent' }),

    attributesOf: ([found]) =>
      found
        ? {
            ...found,
            resource_id: found.name,
            ...(scope === 'zone' && {
              zone: textAt(found, 'zone')?.split('/').at(-1),
              ip: dig(found, 'networkInterfaces', 0, 'networkIP'),
              public_ip_address: dig(found, 'networkInterfaces', 0, 'accessConfigs', 0, 'natIP'),
            }),
          }
        : {},
  }
  return [module, driver]
}
