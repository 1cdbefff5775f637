// The objects that a release's hooks have left in a member.
import { labels } from '../../../src/api/names.ts';
import {
  isRecordOrHook,
  releaseLabelOf,
  type ReleaseKey,
} from '../../../src/delivery/sources/helm/hooks.ts';
import type { ReleaseRecord } from '../../../src/delivery/sources/helm/release-record.ts';
import { ignoring } from '../../../src/kube/errors.ts';
import { metadataOf, type Manifest } from '../../../src/kube/objects.ts';
import { groupOf } from '../../../src/kube/refs.ts';
import { discoverInAnyVersion } from '../objects/lookup.ts';
import { ownerMarkOf } from '../objects/ownership.ts';
import { runMarkOf } from './hook-objects.ts';
import type { ReleaseScope } from './release-scope.ts';

/** Only this owner's, and only their metadata. */
export async function fetchLeftHooks(
  { member, owner }: ReleaseScope,
  release: ReleaseKey,
  { hookTypes }: ReleaseRecord,
): Promise<Manifest[]> {
  const labelSelector = `${labels.release}=${releaseLabelOf(release)}`;
  const namespace = owner.isConfined ? owner.namespace : undefined;
  const lists = hookTypes.map(async (type) => {
    const resource =
      (await member.discover(type)) ??
      (await discoverInAnyVersion(member, groupOf(type), type.kind));
    if (!resource || (owner.isConfined && !resource.namespaced)) return [];
    const { apiVersion, kind } = resource;
    const found = await member
      .list(metadataOf(resource), { namespace, labelSelector })
      .catch(ignoring(404));
    return (found ?? []).map(({ metadata }) => ({ apiVersion, kind, metadata }));
  });
  return (await Promise.all(lists))
    .flat()
    .filter((live) => isRecordOrHook(live) && runMarkOf(live) && ownerMarkOf(live) === owner.id);
}
