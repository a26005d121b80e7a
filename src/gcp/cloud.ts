import { Api, type Caller, type Connection } from './api.js'
import { Compute, type Forecast } from './compute.js'
import { Tokens } from './credentials.js'

export interface CheckModeOptions extends Pick<Forecast, 'isComplete' | 'estimated'> {
  /** Calls with the same owner see one another's would-be resources. */
  owner: object
  unknown(): void
}

/** Google Cloud for one run: its tokens, and what check mode would have written. */
export class Cloud {
  private readonly tokens = new Tokens()
  private readonly forecasts = new WeakMap<object, Forecast['resources']>()

  open(connection: Connection, caller: Caller, checking: CheckModeOptions | undefined): Compute {
    const api = new Api(connection, this.tokens, caller)
    if (!checking) return new Compute(connection.project, api)
    const resources: Forecast['resources'] = this.forecasts.get(checking.owner) ?? new Map()
    this.forecasts.set(checking.owner, resources)
    const unknown = (why: string): void => {
      caller.warn(why)
      checking.unknown()
    }
    return new Compute(connection.project, api, { ...checking, resources, unknown })
  }
}
