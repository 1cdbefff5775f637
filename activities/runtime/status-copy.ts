// Backups drop status, and with it approvals, placements and the record of rollouts. The kinds that
// cannot work those out again keep a copy of their status in a Secret, which teams cannot edit.
import { z } from 'zod';
import { annotations, AWAITING_RESTORE } from '../../src/api/names.ts';
import { digest } from '../../src/common/digest.ts';
import { secrets } from '../../src/kube/builtin.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { keyText } from '../../src/kube/objects.ts';
import { packJson, unpackJson } from '../../src/kube/packed-json.ts';
import { hasFinalizer, type Lifecycle, type ManagedObject } from '../../src/runtime/lifecycle.ts';
import { workflowIdOfObject, statusCopyKeyOf } from '../../src/runtime/restore.ts';
import { lastReportOf } from '../../src/runtime/status.ts';

const KEY = 'status.json.gz';

/** Holds the Secret's own UID. The two differ only after a restore, which takes an administrator. */
const WRITTEN_AS = 'slipway.dev/written-as';

/** The fields of a status that hold a `metadata.generation` of their object. */
const GENERATION_FIELDS = ['observedGeneration', 'approvedGeneration', 'rejectedGeneration'];

const copySchema = z.object({
  uid: z.string().optional(),
  generation: z.number().optional(),
  specDigest: z.string(),
  status: z.record(z.string(), z.unknown()),
});

const specDigestOf = (object: ManagedObject): string => digest((object as { spec?: unknown }).spec);

export async function copyStatus(
  hub: KubeClient,
  lifecycle: Lifecycle,
  object: ManagedObject,
): Promise<void> {
  if (!lifecycle.keepsStatusFor?.(object)) return;
  // Only the finalizer makes sure that the copy goes with its object.
  if (lifecycle.records && !hasFinalizer(lifecycle, object)) return;
  const { uid, generation } = object.metadata;
  const status = { ...object.status, observedInputs: undefined };
  const copy: z.infer<typeof copySchema> = {
    uid,
    generation,
    specDigest: specDigestOf(object),
    status,
  };
  const { metadata } = await hub.apply(secrets, {
    metadata: {
      ...statusCopyKeyOf(lifecycle, object),
      annotations: { [annotations.owner]: workflowIdOfObject(lifecycle, object) },
    },
    type: 'slipway.dev/status',
    data: { [KEY]: packJson(copy) },
  });
  if (metadata.annotations?.[WRITTEN_AS] === metadata.uid) return;
  await hub.patch(secrets, metadata, { metadata: { annotations: { [WRITTEN_AS]: metadata.uid } } });
}

export async function forgetStatus(
  hub: KubeClient,
  lifecycle: Lifecycle,
  object: ManagedObject,
): Promise<void> {
  if (lifecycle.keepsStatusFor) await hub.delete(secrets, statusCopyKeyOf(lifecycle, object));
}

/** Restores the status of an object whose workflow has never reported, if there is a copy. Returns whether it did. */
export async function restoreStatus(
  hub: KubeClient,
  lifecycle: Lifecycle,
  object: ManagedObject,
): Promise<boolean> {
  const scope = object.status?.workflowId ? undefined : lifecycle.keepsStatusFor?.(object);
  const secret = scope && (await hub.get(secrets, statusCopyKeyOf(lifecycle, object)));
  const packed = secret?.data?.[KEY];
  if (!secret || !packed) return false;
  const copy = unpackJson(packed, copySchema, {
    source: `Secret ${keyText(secret.metadata)}`,
    remedy: 'restore it from the backup again, or delete it to go on without it',
  });
  const { uid, annotations: { [WRITTEN_AS]: writtenAs = uid } = {} } = secret.metadata;
  // Otherwise a requester could delete an approved claim, and bring its approval back at any later time.
  if (writtenAs === uid && copy.uid !== object.metadata.uid) return false;
  const isSameSpec = copy.specDigest === specDigestOf(object);
  if (!isSameSpec && scope === 'this spec') return false;
  // A restored object's generations start again. Only the fact that a generation was current carries over.
  const carried = Object.entries(copy.status).map(([field, value]): [string, unknown] =>
    GENERATION_FIELDS.includes(field)
      ? [field, isSameSpec && value === copy.generation ? object.metadata.generation : 0]
      : [field, value],
  );
  const status = { ...Object.fromEntries(carried), ...decisionsIn(lifecycle, object) };
  await hub.replace(lifecycle.kind, { ...object, status }, 'status');
  return true;
}

/** The decisions that people have made since the restore. They win over the copy, unlike Slipway's report that it waits. */
function decisionsIn(lifecycle: Lifecycle, object: ManagedObject): object | undefined {
  if (lastReportOf(lifecycle, object)?.reason !== AWAITING_RESTORE) return object.status;
  const { approvals, phase, reason } = object.status as Record<string, unknown>;
  return {
    ...(approvals !== undefined && { approvals }),
    ...((phase === 'Approved' || phase === 'Rejected') && { phase, reason }),
  };
}
