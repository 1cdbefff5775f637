// Backs up and restores single objects, on a hub that other tests go on using.
import { expect } from 'vitest';
import { lifecycles } from '../../../activities/lifecycle-registry.ts';
import { clusterClaims } from '../../../src/api/cluster-claim.ts';
import { provisionedClusters } from '../../../src/api/provisioned-cluster.ts';
import { secrets } from '../../../src/kube/builtin.ts';
import { statusCopyKeyOf } from '../../../src/runtime/restore.ts';
import { hasOpenRun } from '../../../temporal/signals.ts';
import { eventually, hub, keyOf, temporal } from './sandbox.ts';

export const copyKeyOf = (kind, object) => statusCopyKeyOf(lifecycles[kind.kind], object);

/** Saves the object. `lose` removes it from the hub, and `restore` brings it back. */
export async function backUp(kind, key) {
  const saved = await hub.get(kind, key);
  const { metadata, status: _, ...content } = saved;
  const { labels, annotations, finalizers } = metadata;
  return {
    saved,
    async lose() {
      await removeByForce(kind, key);
      // A run that outlived its object could still write the copy of its status, which a lost hub cannot.
      if (kind.kind in lifecycles) await untilNoOpenRun({ kind: kind.kind, ...keyOf(saved) });
    },
    /** The restored object has a new UID and no status. */
    restore: (changes = {}) =>
      hub.create(kind, {
        ...content,
        metadata: { ...keyOf(saved), labels, annotations, finalizers, ...changes },
      }),
  };
}

export const backUpCopyOf = (kind, object) => backUp(secrets, copyKeyOf(kind, object));

/** Removes an object past its policies and finalizers, so that Slipway cleans up nothing. */
const removeByForce = (kind, key) =>
  eventually(async () => {
    if (kind === clusterClaims) {
      await hub.patch(kind, key, { status: { phase: 'Error' } }, 'status');
    }
    const annotations =
      kind === provisionedClusters ? { 'slipway.dev/confirm-delete': key.name } : undefined;
    const { metadata } = await hub.patch(kind, key, {
      metadata: { finalizers: null, annotations },
    });
    // The deletion fails, and is tried again, if Slipway has put its finalizer back meanwhile.
    await hub.delete(kind, key, { resourceVersion: metadata.resourceVersion });
    expect(await hub.get(kind, key)).toBeUndefined();
  });

const untilNoOpenRun = (subject) =>
  eventually(async () => expect(await hasOpenRun(temporal, subject)).toBe(false));

/** Writes a status as a restore tool does, over whatever Slipway has written meanwhile. */
export const replaceStatus = (kind, object, status) =>
  eventually(async () =>
    hub.replace(kind, { ...(await hub.get(kind, keyOf(object))), status }, 'status'),
  );
