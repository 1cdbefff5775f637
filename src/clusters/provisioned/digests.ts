// Digests that are stored in status and on Nodes. If they changed, an upgrade of Slipway would replace machines.
import type { MachineGroup, ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import { digest } from '../../common/digest.ts';
import type { ObjectReader } from '../../runtime/readers.ts';
import { imagesFor, shapeOf, type Blueprint } from '../blueprint/blueprint.ts';
import type { Platform } from '../platform.ts';
import { groupsOf, nounOf } from '../pools/groups.ts';
import type { Shapes } from '../maintenance/targets.ts';
import { fetchRetries } from './retries.ts';

/** The value of `status.machines[].shape` for a machine that is as the spec describes it. */
const shapeDigestOf = (
  cluster: ProvisionedCluster,
  group: MachineGroup,
  platform: Platform,
): string => digest(shapeOf(cluster, group, platform)).slice(0, 10);

export const shapeDigestsOf = (cluster: ProvisionedCluster, platform: Platform): Shapes =>
  Object.fromEntries(
    groupsOf(cluster.spec).map((group) => [nounOf(group), shapeDigestOf(cluster, group, platform)]),
  );

/**
 * The value of `status.imageFor`. While it stays the same Slipway keeps the image that it chose, even
 * if a name with `*` has a newer match. A retry changes the digest.
 */
export async function fetchImageChoiceDigest(
  blueprint: Blueprint,
  hub: ObjectReader,
): Promise<string> {
  const { cluster } = blueprint;
  const entry = imagesFor(blueprint).find(({ version }) => version === cluster.spec.version);
  const { own, claim, update } = await fetchRetries(cluster, hub);
  return digest([cluster.spec.version, entry, ...[own, claim, update].filter(Boolean)]);
}
