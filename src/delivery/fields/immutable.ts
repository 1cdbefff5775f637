// Which fields a member would not let change, and whether the object may be replaced in order to change them.
import { annotations } from '../../api/names.ts';
import { asRecord, isRecord, recordsIn, valueAt } from '../../common/json.ts';
import type { ApiError } from '../../kube/errors.ts';
import type { KubeObject, Manifest, ObjectMeta } from '../../kube/objects.ts';
import { groupKindOf } from '../../kube/refs.ts';
import { ignoredPathsOf } from '../content/ignore-rules.ts';
import { isSecret } from '../content/render.ts';
import { isAppliedBySlipway } from '../health/fingerprint.ts';
import { holdsData, keepMarkIn } from '../sync/pruning.ts';
import { fieldsOf } from './field-set.ts';

/** The API has no code for this, so only the wording of a cause can identify it. */
const SAYS_IMMUTABLE =
  /\bimmutable\b|\boldSelf\b|(may not|cannot|can not|can't) (change|be (changed|updated|modified))|updates to .{1,200} are forbidden/i;

/** The server quotes the value before it gives its reason, and the value may say anything. */
const REASON_LENGTH = 300;

const BINDINGS = ['RoleBinding', 'ClusterRoleBinding'].map(
  (kind) => `${kind}.rbac.authorization.k8s.io`,
);

export const isBinding = (object: Manifest): boolean => BINDINGS.includes(groupKindOf(object));

/** Empty if the refusal is about something else. */
export function immutableFieldsIn(error: ApiError, object: Manifest, live: KubeObject): string[] {
  const causes = error.code === 422 ? (error.status.details?.causes ?? []) : [];
  const fields = causes.flatMap(({ field, reason, message = '' }) => {
    const words = reason === 'FieldValueForbidden' ? message : message.slice(-REASON_LENGTH);
    if (!field || !SAYS_IMMUTABLE.test(words)) return [];
    return field === 'spec' ? changedInSpec(object, live, message) : [field];
  });
  return [...new Set(fields)];
}

/** For a StatefulSet or a Pod the server names only `spec`, and lists the fields that may change. */
function changedInSpec(object: Manifest, live: KubeObject, message: string): string[] {
  const changed = Object.entries(asRecord(object.spec))
    .filter(([name]) => !message.includes(`'${name}'`))
    .filter(([name, value]) => !isContained(value, valueAt(live, 'spec', name)))
    .map(([name]) => `spec.${name}`);
  return changed.length > 0 ? changed : ['spec'];
}

/** The live value also has the server's defaults. */
function isContained(wanted: unknown, live: unknown): boolean {
  if (Array.isArray(wanted)) {
    const items: unknown[] = Array.isArray(live) ? live : [];
    return wanted.length === items.length && wanted.every((it, at) => isContained(it, items[at]));
  }
  if (!isRecord(wanted)) return wanted === null || wanted === live;
  return Object.entries(wanted).every(([key, value]) => isContained(value, valueAt(live, key)));
}

const asksForReplacement = (metadata: ObjectMeta | undefined): boolean =>
  metadata?.annotations?.[annotations.replace] === 'true';

/**
 * Why Slipway must not replace the object, and what to do instead. Undefined if it may. `specified` is the
 * metadata in the owner's spec, which is not that of `object` during a rollback.
 */
export function objectionToReplacing(
  object: Manifest,
  live: KubeObject,
  specified: ObjectMeta | undefined,
): string | undefined {
  const mark = keepMarkIn(live.metadata) ?? keepMarkIn(object.metadata);
  if (mark) return `its ${mark} mark keeps it from being replaced; ${BY_HAND}`;
  if (holdsData(object) || hasForeignKeys(object, live)) return HOLDS_DATA;
  if (recordsIn(valueAt(live, 'spec', 'volumeClaimTemplates')).length > 0) {
    return `it is never replaced, because it has volume claims; undo the change, or delete it with "kubectl delete --cascade=orphan" and run "slipway retry"`;
  }
  if (asksForReplacement(object.metadata)) return undefined;
  // The revision that a rollback returns to may be older than the annotation that let the object leave it.
  if (asksForReplacement(live.metadata) && asksForReplacement(specified)) return undefined;
  if (isHarmless(object, live)) return undefined;
  const consent = `annotate it with ${annotations.replace}: "true" to have it deleted and created again`;
  return groupKindOf(object) === 'Job.batch'
    ? `it has not finished; run "slipway retry" once it has, or ${consent}`
    : `replacing it would interrupt it; undo the change, or ${consent}`;
}

export const BY_HAND = 'undo the change, or delete it in the member and run "slipway retry"';
export const HOLDS_DATA = `it is never replaced, because it may hold data; undo the change, or give the new object another name`;

function isHarmless(object: Manifest, live: KubeObject): boolean {
  switch (groupKindOf(object)) {
    case 'Job.batch':
      return recordsIn(valueAt(live, 'status', 'conditions')).some(
        ({ type, status }) => (type === 'Complete' || type === 'Failed') && status === 'True',
      );
    case 'Pod':
      return ['Succeeded', 'Failed'].some((phase) => phase === valueAt(live, 'status', 'phase'));
    case 'ConfigMap':
    case 'Secret':
      return valueAt(live, 'immutable') === true;
    default:
      return isBinding(object);
  }
}

/** Whether a ConfigMap or a Secret has values that are not Slipway's, and that the new one would lack. */
function hasForeignKeys(object: Manifest, live: KubeObject): boolean {
  if (!isSecret(object) && groupKindOf(object) !== 'ConfigMap') return false;
  const ours = fieldsOf(live, isAppliedBySlipway);
  return ['data', 'binaryData'].some((map) => {
    if (ignoredPathsOf(object).some(([field]) => field === map)) return true;
    return Object.keys(asRecord(valueAt(live, map))).some(
      (key) => !ours[`f:${map}`]?.[`f:${key}`] && valueAt(object, map, key) === undefined,
    );
  });
}
