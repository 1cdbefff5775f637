// How a change in a member is noticed. Whoever edits or removes a field that Slipway applied takes
// it out of Slipway's entry in managedFields, so that entry alone shows drift: no value is
// compared, defaults and other people's fields do not count, and no Secret's data is read.
import { annotations } from '../../api/names.ts';
import { digest } from '../../common/digest.ts';
import { omit, recordsIn, type JsonObject } from '../../common/json.ts';
import { FIELD_MANAGER } from '../../kube/client.ts';
import { metadataOf, type KubeObject, type Resource } from '../../kube/objects.ts';
import { DELIVERY_ANNOTATIONS } from '../content/server-fields.ts';
import { countersIn } from '../content/workload.ts';
import { checkHealth } from './health.ts';
import { runsOnce } from './runs.ts';

/** How closely a copy is followed. Each takes in the one before. */
export type WatchLevel = 'fields' | 'health' | 'counters' | 'status' | 'version';

export type Fingerprint = Record<WatchLevel | 'of', string>;

export const isAppliedBySlipway = ({ manager, operation, subresource }: JsonObject): boolean =>
  manager === FIELD_MANAGER && operation === 'Apply' && !subresource;

export const appliedFieldsOf = ({ metadata }: KubeObject): unknown =>
  recordsIn(metadata.managedFields).find(isAppliedBySlipway)?.fieldsV1;

/** Secrets and ConfigMaps have no status, so their contents need not travel. */
export const withoutPayload = (resource: Resource): Resource =>
  resource.apiVersion === 'v1' && ['Secret', 'ConfigMap'].includes(resource.kind)
    ? metadataOf(resource)
    : resource;

export function fingerprintOf(
  type: { apiVersion: string; kind: string },
  object: KubeObject & { status?: unknown },
): Fingerprint {
  const { namespace, name, deletionTimestamp, resourceVersion = '' } = object.metadata;
  // A write of Slipway's own that lands late changes no field's manager, so only its digest shows it.
  const content = object.metadata.annotations?.[annotations.digest];
  const fields = digest([appliedFieldsOf(object), deletionTimestamp]) + (content ?? '');
  const health = `${fields} ${checkHealth(type, object).health}`;
  const { status } = object;
  return {
    // Without the API version: an inventory can name one object under two.
    of: `${type.kind}/${namespace}/${name}`,
    // The end of a Job must be recorded before its time to live removes it.
    fields: runsOnce(type) ? health : fields,
    health,
    counters: status ? `${health} ${digest(countersIn(status))}` : health,
    status: status ? `${health} ${digest(status)}` : health,
    version: resourceVersion,
  };
}

/** What `status.copies[].observed` says of one cluster's objects. */
export function observedDigest(attention: WatchLevel, sights: readonly Fingerprint[]): string {
  const lines = sights.map((sight) => `${sight.of} ${sight[attention]}`);
  return `${attention}:${digest([...new Set(lines)].sort()).slice(0, 12)}`;
}

export const watchLevelIn = (recorded: string): WatchLevel =>
  recorded.slice(0, recorded.indexOf(':')) as WatchLevel;

/** What a person would call the object: no status, and none of the server's or Slipway's bookkeeping. */
export function withoutBookkeeping(object: KubeObject): JsonObject {
  const { name, namespace, labels, annotations: all = {} } = object.metadata;
  return {
    ...omit({ ...object }, 'status'),
    metadata: { name, namespace, labels, annotations: omit(all, ...DELIVERY_ANNOTATIONS) },
  };
}
