// Writes an add-on's objects into a cluster.
import type { ObjectRef } from '../../../src/api/delivery.ts';
import { waitFor } from '../../../src/common/wait.ts';
import { describeRef, refOf } from '../../../src/delivery/content/render.ts';
import { CRD } from '../../../src/delivery/sync/pruning.ts';
import { crds } from '../../../src/kube/builtin.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { keyIn, metadataOf, type Manifest } from '../../../src/kube/objects.ts';
import { groupKindOf } from '../../../src/kube/refs.ts';
import { explainWriteError } from '../../delivery/objects/errors.ts';
import { ownerMarkOf } from '../../delivery/objects/ownership.ts';
import { sideBySide } from '../../delivery/sync/side-by-side.ts';

const ESTABLISHED_TIMEOUT_MS = 60_000;

/** The workflow id of the Distribution or Application that owns the object in the cluster, if any. */
export async function fetchOwner(client: KubeClient, ref: ObjectRef): Promise<string | undefined> {
  const resource = await client.discover(ref);
  const live = resource && (await client.get(metadataOf(resource), keyIn(resource, ref)));
  return live && ownerMarkOf(live);
}

/**
 * Unlike a Distribution, an add-on may change an object that exists. That is how kubeadm's own add-ons are
 * tuned. It leaves alone only what a Distribution has taken over.
 */
export async function applyObjects(
  client: KubeClient,
  objects: readonly Manifest[],
): Promise<void> {
  async function apply(object: Manifest): Promise<void> {
    if (await fetchOwner(client, refOf(object))) return;
    await client.applyManifest(object).catch((error: unknown) => {
      const name = describeRef({ kind: object.kind, name: object.metadata.name });
      throw explainWriteError(error, object, name);
    });
  }
  await sideBySide(objects.filter(isCrd), async (crd) => {
    await apply(crd);
    await waitUntilEstablished(client, crd.metadata.name);
  });
  for (const object of objects) if (!isCrd(object)) await apply(object);
}

const isCrd = (object: Manifest): boolean => groupKindOf(object) === CRD;

const waitUntilEstablished = (client: KubeClient, name: string): Promise<boolean> =>
  waitFor(
    async () =>
      (await client.get(crds, { name }))?.status?.conditions?.some(
        ({ type, status }) => type === 'Established' && status === 'True',
      ),
    {
      timeoutMs: ESTABLISHED_TIMEOUT_MS,
      onTimeout: () => new Error(`CustomResourceDefinition ${name} is not established`),
    },
  );
