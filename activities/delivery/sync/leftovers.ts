// While pruning waits, the copy monitor still sees the objects that are no longer wanted.
import type { ObjectRef } from '../../../src/api/delivery.ts';
import { refOf } from '../../../src/delivery/content/render.ts';
import {
  fingerprintOf,
  withoutPayload,
  type Fingerprint,
} from '../../../src/delivery/health/fingerprint.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { ignoring } from '../../../src/kube/errors.ts';
import { keyIn, keyText } from '../../../src/kube/objects.ts';
import { refIdOf } from '../../../src/kube/refs.ts';
import { ownerSelectorOf } from '../objects/ownership.ts';
import type { Release } from './sync-object.ts';

/** The fingerprints of the unpruned objects, which belong in `observed`. It takes one list for each kind and namespace. */
export async function fetchLeftoverFingerprints({
  scope,
  copyScope: { member, owner },
  objects,
}: Release): Promise<Fingerprint[]> {
  const wanted = new Set(objects.map((object) => refIdOf(refOf(object))));
  const groups = Map.groupBy(
    scope.inventory.filter((ref) => !wanted.has(refIdOf(ref))),
    ({ apiVersion, kind, namespace }) => `${apiVersion} ${kind} ${namespace}`,
  );
  const fingerprints: Fingerprint[][] = [];
  for (const refs of groups.values()) {
    fingerprints.push(await listFingerprints(member, owner.id, refs));
  }
  return fingerprints.flat();
}

/** All of `refs` are of one kind and one namespace. */
async function listFingerprints(
  member: KubeClient,
  ownerId: string,
  refs: readonly ObjectRef[],
): Promise<Fingerprint[]> {
  const [first] = refs;
  const resource = first && (await member.discover(first));
  if (!resource) return [];
  const keys = new Set(refs.map((ref) => keyText(keyIn(resource, ref))));
  const found = await member
    .list(withoutPayload(resource), {
      namespace: first.namespace,
      labelSelector: ownerSelectorOf(ownerId),
    })
    .catch(ignoring(404));
  return (found ?? [])
    .filter(({ metadata }) => keys.has(keyText(metadata)))
    .map((live) => fingerprintOf(resource, live));
}
