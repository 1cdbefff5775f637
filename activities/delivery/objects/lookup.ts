// Finds a delivered object in a member. The caller forgets an object that is reported missing, so that
// takes evidence: a 404 may also come from a proxy, or from an API version that was retired.
import type { ObjectRef } from '../../../src/api/delivery.ts';
import { describeRef } from '../../../src/delivery/content/render.ts';
import { crds } from '../../../src/kube/builtin.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { hasCode, ignoring } from '../../../src/kube/errors.ts';
import { keyIn, metadataOf, type KubeObject, type Resource } from '../../../src/kube/objects.ts';
import { groupOf } from '../../../src/kube/refs.ts';
import { RetryLater } from './errors.ts';

export interface Found {
  resource: Resource;
  live: KubeObject;
}

/** `view` chooses how much of the object is read. */
export async function findObject(
  member: KubeClient,
  ref: ObjectRef,
  view = metadataOf,
): Promise<Found | undefined> {
  async function read(served: Resource): Promise<Found | undefined> {
    const resource = view(served);
    const live = await member.getIfServed(resource, keyIn(resource, ref));
    return live && { resource, live };
  }
  const asRecorded = await member.discover(ref);
  try {
    if (asRecorded) return await read(asRecorded);
  } catch (error) {
    if (!hasCode(error, 404)) throw error;
  }
  const served = await discoverInAnyVersion(member, groupOf(ref), ref.kind);
  if (served) return read(served);
  await checkNotStored(member, ref);
  return undefined;
}

export async function discoverInAnyVersion(
  member: KubeClient,
  group: string,
  kind: string,
): Promise<Resource | undefined> {
  for (const apiVersion of await member.versionsOf(group)) {
    const served = await member.discover({ apiVersion, kind }, { mustAnswer: true });
    if (served) return served;
  }
  return undefined;
}

/** Throws if the kind's CRD serves none of its versions, because it still stores its objects. */
async function checkNotStored(member: KubeClient, ref: ObjectRef): Promise<void> {
  // A CRD is named `<plural>.<group>`.
  const all = (await member.list(metadataOf(crds)).catch(ignoring(403))) ?? [];
  const ofGroup = all.filter(
    ({ metadata }) => metadata.name.replace(/^[^.]*\./, '') === groupOf(ref),
  );
  for (const { metadata } of ofGroup) {
    const crd = await member.get(crds, metadata);
    if (crd?.spec.names.kind !== ref.kind || !crd.status?.storedVersions?.length) continue;
    if (crd.metadata.deletionTimestamp) continue;
    throw new RetryLater(
      'KindNotServed',
      `${describeRef(ref)} may still be there, but CRD ${metadata.name} serves no version in which to look for it; serve one, or delete the CRD`,
    );
  }
}
