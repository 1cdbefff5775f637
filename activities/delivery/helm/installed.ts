// Whether a release is installed in a member, and by whom.
import { Stalled } from '../../../src/common/failures.ts';
import { refOf } from '../../../src/delivery/content/render.ts';
import type { ReleaseKey } from '../../../src/delivery/sources/helm/hooks.ts';
import {
  witnessesIn,
  type ReleasePast,
} from '../../../src/delivery/sources/helm/release-record.ts';
import type { ConfigMap } from '../../../src/kube/builtin.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { keyIn, metadataOf, type KubeObject, type Manifest } from '../../../src/kube/objects.ts';
import { ownerMarkOf, wasReleased } from '../objects/ownership.ts';
import { fetchRecordObject, findHelmRecord, recordIn } from './record-store.ts';
import type { ReleaseScope } from './release-scope.ts';

/**
 * Whether a delivery of the release would be an upgrade: Slipway has installed it, or Helm has and `adopts` is set.
 * Another owner's record counts too, since the release can only be taken over from that one.
 */
export async function fetchIsInstalled(
  member: KubeClient,
  release: ReleaseKey,
  { adopts }: { adopts: boolean },
): Promise<boolean> {
  const live = await fetchRecordObject(member, release);
  const record = recordIn(live);
  if (record) return record.isInstalled;
  return adopts && (await findHelmRecord(member, release, live)) !== undefined;
}

/**
 * For a release without a record. It may run all the same: as Helm's, as inline YAML, under another name,
 * or because someone deleted the record. Throws if it is Helm's, and the owner may not adopt it.
 */
export async function fetchUnrecordedPast(
  { member, owner }: ReleaseScope,
  release: ReleaseKey,
  objects: readonly Manifest[],
  live: ConfigMap | undefined,
): Promise<ReleasePast & { isAbsent: boolean }> {
  const [helmRecord, ...witnesses] = await Promise.all([
    findHelmRecord(member, release, live),
    ...witnessesIn(objects).map((object) => findRunning(member, object)),
  ]);
  const present = witnesses.filter((witness) => witness !== undefined);
  const hasWritten = present.some((witness) => ownerMarkOf(witness) === owner.id);
  const isFromHelm = helmRecord !== undefined;
  if (isFromHelm && !owner.adopts && !hasWritten) {
    throw new Stalled(
      'NotOwned',
      `Helm has installed a release ${release.name} in namespace ${release.namespace}, so it is left alone; set spec.adoptExisting to take it over, or choose another source.helm.releaseName`,
    );
  }
  const isSlipways = (witness: KubeObject): boolean =>
    ownerMarkOf(witness) !== undefined || wasReleased(witness);
  const isInstalled = isFromHelm || present.some((each) => owner.adopts || isSlipways(each));
  const isAbsent = !isInstalled && witnesses.length > 0 && present.length === 0;
  return { isInstalled, hasWritten, isFromHelm, hookTypes: [], isAbsent };
}

export async function findRunning(
  member: KubeClient,
  object: Manifest,
): Promise<KubeObject | undefined> {
  const resource = await member.discover(object);
  const live = resource && (await member.get(metadataOf(resource), keyIn(resource, refOf(object))));
  return live?.metadata.deletionTimestamp ? undefined : live;
}
