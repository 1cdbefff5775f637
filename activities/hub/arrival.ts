// What is written to an object before its workflow may act on it, whether it is new or comes from a backup.
import { annotations } from '../../src/domain/names.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import {
  lacksFinalizer,
  type Lifecycle,
  type Managed,
  type Observation,
} from '../../src/lifecycles/lifecycle.ts';
import { isRestoring, restoringMarkOf, seenAsOf } from '../../src/lifecycles/restore.ts';

const patchMetadata = (
  server: KubeClient,
  { kind }: Lifecycle,
  { metadata }: Managed,
  change: object,
): Promise<unknown> =>
  server.patch(kind, metadata, {
    metadata: { resourceVersion: metadata.resourceVersion, ...change },
  });

/** Notes the retry that a restored object came with, so that only a later one ends its wait. Returns whether it wrote. */
export async function markRestoring(
  server: KubeClient,
  lifecycle: Lifecycle,
  object: Managed,
): Promise<boolean> {
  const mark = restoringMarkOf(object);
  const isMarked = object.metadata.annotations?.[annotations.restoring] === mark;
  if (isMarked || !isRestoring(lifecycle, object)) return false;
  await patchMetadata(server, lifecycle, object, {
    annotations: { [annotations.restoring]: mark },
  });
  return true;
}

/** Adds the finalizer. Unless the object still waits for its backup, the same write says that it belongs to this hub. */
export async function takeOn(
  server: KubeClient,
  lifecycle: Lifecycle,
  object: Managed,
  seen: Observation<unknown>,
): Promise<void> {
  const { finalizers = [], annotations: noted = {} } = object.metadata;
  const needsFinalizer = lacksFinalizer(lifecycle, object, seen);
  const hasArrived =
    lifecycle.keepsStatusFor !== undefined &&
    !seen.awaiting &&
    (needsFinalizer || annotations.restoring in noted);
  if (!needsFinalizer && !hasArrived) return;
  await patchMetadata(server, lifecycle, object, {
    ...(needsFinalizer && { finalizers: [...finalizers, ...lifecycle.finalizers.slice(0, 1)] }),
    ...(hasArrived && {
      annotations: {
        [annotations.seenAs]: seenAsOf(lifecycle, object),
        [annotations.restoring]: null,
      },
    }),
  });
}
