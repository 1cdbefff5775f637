// How a change in a member is noticed. Whoever edits or removes a field that Slipway applied takes
// it out of Slipway's entry in managedFields, so that entry alone shows drift. No value is compared,
// defaults and other people's fields do not count, and no Secret's data is read.
import { annotations } from '../../api/names.ts';
import { digest } from '../../common/digest.ts';
import { required } from '../../common/failures.ts';
import { omit, recordsIn, type JsonObject } from '../../common/json.ts';
import { FIELD_MANAGER } from '../../kube/client.ts';
import { metadataOf, type KubeObject, type Resource } from '../../kube/objects.ts';
import type { ObjectType } from '../../kube/refs.ts';
import { DELIVERY_ANNOTATIONS } from '../content/server-fields.ts';
import { countersIn, isJobOrPod } from '../content/workload.ts';
import { classOfUnusedClaim } from './claims.ts';
import { checkHealth, lacksAnswer } from './health.ts';

/** Which changes of a copy wake its owner. Each level includes those before it. The names are stored in status. */
export type WatchLevel = 'fields' | 'health' | 'counters' | 'status' | 'version';

/** For each level, a text that changes when the object changes at that level. */
export interface Fingerprint extends Record<WatchLevel, string> {
  /** Names the object. */
  key: string;
}

/** Whether this entry of managedFields is the one that Slipway's applies write. */
export const isAppliedBySlipway = ({ manager, operation, subresource }: JsonObject): boolean =>
  manager === FIELD_MANAGER && operation === 'Apply' && !subresource;

export const appliedFieldsOf = ({ metadata }: KubeObject): unknown =>
  recordsIn(metadata.managedFields).find(isAppliedBySlipway)?.fieldsV1;

/** Secrets and ConfigMaps have no status, so their metadata is enough for a fingerprint. */
export const withoutPayload = (resource: Resource): Resource =>
  resource.apiVersion === 'v1' && ['Secret', 'ConfigMap'].includes(resource.kind)
    ? metadataOf(resource)
    : resource;

export function fingerprintOf(
  type: ObjectType,
  object: KubeObject & { status?: unknown },
): Fingerprint {
  const { namespace, name, deletionTimestamp, resourceVersion } = object.metadata;
  // A write of Slipway's own that lands late changes no field's manager, so only its stamp shows it.
  const stamp = object.metadata.annotations?.[annotations.digest] ?? '';
  const fields = digest([appliedFieldsOf(object), deletionTimestamp]) + stamp;
  // The health of these depends on a CRD or a StorageClass as well, so the end of that state must show.
  const isWaiting = lacksAnswer(type, object) || classOfUnusedClaim(type, object) !== undefined;
  const health = `${fields} ${checkHealth(type, object).health}${isWaiting ? ' waiting' : ''}`;
  const { status } = object;
  return {
    // The API version is left out, because an inventory can name one object under two versions.
    key: `${type.kind}/${namespace}/${name}`,
    // The end of a Job must be recorded before its time to live removes it.
    fields: isJobOrPod(type) ? health : fields,
    health,
    counters: status ? `${health} ${digest(countersIn(status))}` : health,
    status: status ? `${health} ${digest(status)}` : health,
    version: required(resourceVersion, `the resourceVersion of ${name}`),
  };
}

/** The value of `status.copies[].observed` for one cluster's objects. */
export function observedDigest(level: WatchLevel, fingerprints: readonly Fingerprint[]): string {
  const lines = fingerprints.map((fingerprint) => `${fingerprint.key} ${fingerprint[level]}`);
  return `${level}:${digest([...new Set(lines)].sort()).slice(0, 12)}`;
}

/** The level at which an `observedDigest` was made. */
export const watchLevelIn = (observed: string): WatchLevel =>
  observed.slice(0, observed.indexOf(':')) as WatchLevel;

/** The object without its status, and without the metadata that the server and Slipway keep for themselves. */
export function withoutBookkeeping(object: KubeObject): JsonObject {
  const { name, namespace, labels, annotations: all = {} } = object.metadata;
  return {
    ...omit({ ...object }, 'status'),
    metadata: { name, namespace, labels, annotations: omit(all, ...DELIVERY_ANNOTATIONS) },
  };
}
