import { dig, objectsAt, textAt, type JsonObject } from '../../values/json.js'
import { uidOf, type Resource } from '../object/resource.js'
import type { Forecast } from './overlay.js'

const WORKLOAD = /^(Deployment(Config)?|(Stateful|Daemon|Replica)Set|ReplicationController|(Cron)?Job|Build(Config)?)$/
const ANY = new RegExp(`${WORKLOAD.source}|^(Service|Pod)$`)

/** For each kind that controllers create, the kinds that they create it for. */
const CREATED_FOR: Record<string, RegExp | undefined> = {
  Pod: WORKLOAD,
  ReplicaSet: /^Deployment$/,
  ReplicationController: /^DeploymentConfig$/,
  ControllerRevision: /^(Stateful|Daemon)Set$/,
  PersistentVolumeClaim: /^StatefulSet$/,
  Job: /^CronJob$/,
  Endpoints: ANY,
  EndpointSlice: ANY,
  Event: ANY,
}

/** Whether controllers would create, change or delete objects of this kind after the would-be change. */
export const cascadesTo = ({ target }: Forecast, { kind }: Resource): boolean =>
  CREATED_FOR[kind]?.test(target.resource.kind) ?? false

/** Whether the object's owner would be changed or deleted. */
export const followsOwner = (object: JsonObject, changes: Forecast[]): boolean =>
  objectsAt(object, 'metadata', 'ownerReferences').some(({ uid, controller }) =>
    changes.some(each => uidOf(each.stored) === uid && (controller === true || !each.object)),
  )

/** A pod that runs once, or a Job that removes itself, gives up its share of a quota in its own time. */
export const mayEnd = (object: JsonObject | undefined): boolean =>
  (textAt(object, 'spec', 'restartPolicy') ?? 'Always') !== 'Always' ||
  dig(object, 'spec', 'ttlSecondsAfterFinished') !== undefined
