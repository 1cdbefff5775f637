// The finalizer and the annotations that an object gets before its workflow acts on it, whether it is new
// or comes from a backup.
import { annotations } from '../../src/api/names.ts';
import { recordsIn, valueAt } from '../../src/common/json.ts';
import { FIELD_MANAGER, type KubeClient } from '../../src/kube/client.ts';
import type { Lifecycle, ManagedObject } from '../../src/runtime/lifecycle.ts';
import { lacksFinalizer, type Observation } from '../../src/runtime/observation.ts';
import { isRestoring, restoringMarkOf, seenAsOf } from '../../src/runtime/restore.ts';

const patchMetadata = (
  server: KubeClient,
  { kind }: Lifecycle,
  { metadata }: ManagedObject,
  change: object,
): Promise<ManagedObject> =>
  server.patch(kind, metadata, {
    metadata: { resourceVersion: metadata.resourceVersion, ...change },
  });

/** Records whether an object that looks restored really comes from a backup. Returns whether it wrote. */
export async function markOrigin(
  server: KubeClient,
  lifecycle: Lifecycle,
  object: ManagedObject,
): Promise<boolean> {
  const mark = restoringMarkOf(object);
  const isMarked = object.metadata.annotations?.[annotations.restoring] === mark;
  if (isMarked || !isRestoring(lifecycle, object)) return false;
  if (gotFinalizerHere(object)) {
    // The object only looks restored. It is marked as belonging to this hub, so it waits for no backup.
    await patchMetadata(server, lifecycle, object, {
      annotations: { [annotations.seenAs]: seenAsOf(lifecycle, object) },
    });
  } else {
    // The mark holds the retry annotation that the object came with, so that only a later retry ends its wait.
    await patchMetadata(server, lifecycle, object, {
      annotations: { [annotations.restoring]: mark },
    });
  }
  return true;
}

/**
 * Whether Slipway added the finalizer to this very object, and never got to write its status. Release
 * 0.3.0 left no other sign of that, so the object would otherwise be taken for one from a backup.
 */
export function gotFinalizerHere({ metadata, status }: ManagedObject): boolean {
  const { creationTimestamp = '', managedFields, annotations: noted = {} } = metadata;
  if (status?.workflowId || annotations.seenAs in noted || annotations.restoring in noted) {
    return false;
  }
  return recordsIn(managedFields).some(
    ({ manager, time, fieldsV1 }) =>
      manager === FIELD_MANAGER &&
      // A restore tool may bring the old entries along.
      String(time) >= creationTimestamp &&
      valueAt(fieldsV1, 'f:metadata', 'f:finalizers') !== undefined &&
      valueAt(fieldsV1, 'f:spec') === undefined,
  );
}

/**
 * Adds the finalizer, and returns the object as it then is. Unless the object still waits for its backup,
 * the same write records that it belongs to this hub.
 */
export async function ensureFinalizer(
  server: KubeClient,
  lifecycle: Lifecycle,
  object: ManagedObject,
  seen: Observation<unknown>,
): Promise<ManagedObject> {
  const { finalizers = [], annotations: noted = {} } = object.metadata;
  const needsFinalizer = lacksFinalizer(lifecycle, object, seen);
  const hasArrived =
    lifecycle.keepsStatusFor !== undefined &&
    !seen.awaitingRestore &&
    (needsFinalizer || annotations.restoring in noted);
  if (!needsFinalizer && !hasArrived) return object;
  return patchMetadata(server, lifecycle, object, {
    ...(needsFinalizer && { finalizers: [...finalizers, ...lifecycle.finalizers.slice(0, 1)] }),
    ...(hasArrived && {
      annotations: {
        [annotations.seenAs]: seenAsOf(lifecycle, object),
        [annotations.restoring]: null,
      },
    }),
  });
}
