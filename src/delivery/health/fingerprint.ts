// How a change in a member is noticed. Whoever edits or removes a field that Slipway applied takes
// it out of Slipway's entry in managedFields, so that entry alone shows drift: no value is
// compared, defaults and other people's fields do not count, and no Secret's data is read.
import { annotations } from '../../api/names.ts';
import { digest } from '../../common/digest.ts';
import { omit, recordsIn, type JsonObject } from '../../common/json.ts';
import { FIELD_MANAGER } from '../../kube/client.ts';
import { metadataOf, type KubeObject, type Resource } from '../../kube/objects.ts';
import { DELIVERY_NOTES } from '../content/server-fields.ts';
import { countersIn } from '../content/workload.ts';
import { diagnose } from './health.ts';
import { runsOnce } from './runs.ts';

/** How closely a copy is followed. Each takes in the one before. */
export type Attention = 'fields' | 'health' | 'counters' | 'status' | 'version';

export type Sight = Record<Attention | 'of', string>;

export const isSlipways = ({ manager, operation, subresource }: JsonObject): boolean =>
  manager === FIELD_MANAGER && operation === 'Apply' && !subresource;

export const appliedFieldsOf = ({ metadata }: KubeObject): unknown =>
  recordsIn(metadata.managedFields).find(isSlipways)?.fieldsV1;

/** Secrets and ConfigMaps have no status, so their contents need not travel. */
export const forSighting = (resource: Resource): Resource =>
  resource.apiVersion === 'v1' && ['Secret', 'ConfigMap'].includes(resource.kind)
    ? metadataOf(resource)
    : resource;

export function sightOf(
  type: { apiVersion: string; kind: string },
  object: KubeObject & { status?: unknown },
): Sight {
  const { namespace, name, deletionTimestamp, resourceVersion = '' } = object.metadata;
  // A write of Slipway's own that lands late changes no field's manager, so only its digest shows it.
  const content = object.metadata.annotations?.[annotations.digest];
  const fields = digest([appliedFieldsOf(object), deletionTimestamp]) + (content ?? '');
  const health = `${fields} ${diagnose(type, object).health}`;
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
export function observed(attention: Attention, sights: readonly Sight[]): string {
  const lines = sights.map((sight) => `${sight.of} ${sight[attention]}`);
  return `${attention}:${digest([...new Set(lines)].sort()).slice(0, 12)}`;
}

export const attentionIn = (recorded: string): Attention =>
  recorded.slice(0, recorded.indexOf(':')) as Attention;

/** What a person would call the object: no status, and none of the server's or Slipway's bookkeeping. */
export function essenceOf(object: KubeObject): JsonObject {
  const { name, namespace, labels, annotations: all = {} } = object.metadata;
  return {
    ...omit({ ...object }, 'status'),
    metadata: { name, namespace, labels, annotations: omit(all, ...DELIVERY_NOTES) },
  };
}
