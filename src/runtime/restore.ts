// Tells an object that was restored from a backup from a new one, and finds what it must wait for. The
// objects and Secrets of a backup may arrive in any order, while Slipway is running.
import { workflowIdOf } from '../../temporal/contract.ts';
import { annotations, AWAITING_RESTORE, SYSTEM_NAMESPACE } from '../api/names.ts';
import type { Report } from '../api/status.ts';
import { digest } from '../common/digest.ts';
import { secrets } from '../kube/builtin.ts';
import { keyText, metadataOf, type KubeObject, type ObjectKey } from '../kube/objects.ts';
import type { Lifecycle, ManagedObject } from './lifecycle.ts';
import type { ObjectReader } from './readers.ts';

/** The time of a condition comes from a worker's clock, and an object's creation time from the hub's. */
const CLOCK_SKEW_MS = 5000;

export const workflowIdOfObject = (
  { kind: { kind } }: Lifecycle,
  { metadata }: KubeObject,
): string => workflowIdOf({ kind, namespace: metadata.namespace, name: metadata.name });

/** The Secret that holds a copy of the object's status. */
export const statusCopyKeyOf = (lifecycle: Lifecycle, object: KubeObject): ObjectKey => ({
  namespace: SYSTEM_NAMESPACE,
  name: `status-${digest(workflowIdOfObject(lifecycle, object))}`,
});

/** The value of the annotation `slipway.dev/seen-as`. */
export const seenAsOf = (lifecycle: Lifecycle, object: KubeObject): string =>
  `${workflowIdOfObject(lifecycle, object)} ${object.metadata.uid}`;

/** The value of the annotation `slipway.dev/restoring`. */
export const restoringMarkOf = ({ metadata }: KubeObject): string =>
  `${metadata.uid} ${metadata.annotations?.[annotations.retry] ?? ''}`;

/** Whether something that Slipway dated `time` happened before this object was created. */
export const predates = (time: string | undefined, { metadata }: KubeObject): boolean =>
  time !== undefined &&
  metadata.creationTimestamp !== undefined &&
  Date.parse(time) < Date.parse(metadata.creationTimestamp) - CLOCK_SKEW_MS;

/** Whether the status was written for an earlier object of this name. It goes by times, for a status that names no UID. */
export function hasStatusOfPredecessor(object: ManagedObject): boolean {
  const { conditions } = (object.status ?? {}) as { conditions?: unknown };
  return (
    Array.isArray(conditions) &&
    conditions.some((each: { lastTransitionTime?: string }) =>
      predates(each.lastTransitionTime, object),
    )
  );
}

/** Whether the object came from a backup, and has neither found the rest of that backup nor been retried since. */
export function isRestoring(lifecycle: Lifecycle, object: ManagedObject): boolean {
  const { uid, deletionTimestamp, finalizers = [], annotations: noted = {} } = object.metadata;
  if (deletionTimestamp || !lifecycle.keepsStatusFor?.(object)) return false;
  const { [annotations.restoring]: mark, [annotations.seenAs]: seenAs } = noted;
  if (mark?.startsWith(`${uid} `)) return mark === restoringMarkOf(object);
  // A copy of the manifest under another name is a new object.
  if (seenAs) {
    return (
      seenAs.startsWith(`${workflowIdOfObject(lifecycle, object)} `) &&
      seenAs !== seenAsOf(lifecycle, object)
    );
  }
  // Slipway writes that annotation together with its finalizer, so a new object never has only the finalizer.
  return object.status?.workflowId
    ? hasStatusOfPredecessor(object)
    : lifecycle.finalizers.some((finalizer) => finalizers.includes(finalizer));
}

/** Names what a restored object needs and the hub does not have yet. */
export async function findMissingFromBackup(
  lifecycle: Lifecycle,
  object: ManagedObject,
  hub: ObjectReader,
): Promise<string | undefined> {
  if (!isRestoring(lifecycle, object)) return undefined;
  if (object.status?.workflowId) return lifecycle.missingAfterRestore?.(object, hub);
  const key = statusCopyKeyOf(lifecycle, object);
  return (await hub.get(metadataOf(secrets), key))
    ? undefined
    : `Secret ${keyText(key)}, which holds its approvals and progress`;
}

export const awaitingRestoreReport = (awaited: string): Report => ({
  state: 'NotReady',
  reason: AWAITING_RESTORE,
  message: `This object comes from a backup, and waits for the restore of ${awaited}. If that will never come, run "slipway retry" to go on without it`,
});
