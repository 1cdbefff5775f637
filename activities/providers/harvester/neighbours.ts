// Harvester's roles cannot tell one cluster's VMs and disks from another's in the same namespace. So a
// cluster that holds those roles shares its target namespace only with clusters of its own team.
import type { CloudAccount } from '../../../src/api/cloud-account.ts';
import {
  cloudProviderRequestOf,
  type HarvesterClusterSpec,
} from '../../../src/api/harvester-cluster.ts';
import {
  provisionedClusters,
  type ProvisionedCluster,
} from '../../../src/api/provisioned-cluster.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { formatList } from '../../../src/common/text.ts';
import { keyText } from '../../../src/kube/objects.ts';
import type { ObjectReader } from '../../../src/runtime/readers.ts';

/** A team's cluster, or its request for one. */
export interface Occupant {
  namespace: string;
  template: HarvesterClusterSpec;
  /** Absent until it is known. The cluster may then be on any Harvester. */
  platformID?: string;
}

const ESCAPE = 'harvester.insecureSharedTargetNamespaces';

const allowsSharing = ({ spec }: CloudAccount): boolean =>
  spec.harvester?.insecureSharedTargetNamespaces === true;

/** The other teams' clusters that could reach the occupant's VMs and disks, or whose own it could reach. */
export const neighboursOf = (
  { namespace, template, platformID }: Occupant,
  fleet: readonly ProvisionedCluster[],
): ProvisionedCluster[] =>
  fleet.filter(({ metadata, spec: { harvester }, status }) => {
    if (metadata.namespace === namespace) return false;
    if (harvester?.cluster.targetNamespace !== template.targetNamespace) return false;
    if (platformID && status?.platformID && platformID !== status.platformID) return false;
    return [template, harvester.cluster].some((each) => cloudProviderRequestOf(each));
  });

/** For a cluster that is yet to be built. `createdAt` is absent while it is only a claim. */
export async function checkNoNeighbours(
  occupant: Occupant & { createdAt?: string },
  account: CloudAccount,
  hub: ObjectReader,
): Promise<void> {
  if (allowsSharing(account)) return;
  const { createdAt, template } = occupant;
  const cameFirst = ({ metadata: { creationTimestamp = '' } }: ProvisionedCluster): boolean =>
    !createdAt || creationTimestamp <= createdAt;
  if (!neighboursOf(occupant, await hub.list(provisionedClusters)).some(cameFirst)) return;
  throw new Stalled(
    'TargetNamespaceShared',
    `another team has a cluster in the target namespace ${template.targetNamespace}, where a cloud provider's credentials reach every VM and disk; ask an administrator for a HarvesterClusterTemplate with a targetNamespace of your own`,
  );
}

/** For `slipway doctor`. Clusters that already share a target namespace keep running. */
export async function checkAccountHasNoNeighbours(
  account: CloudAccount,
  hub: ObjectReader,
): Promise<void> {
  if (allowsSharing(account)) return;
  const fleet = await hub.list(provisionedClusters);
  const exposed = fleet.filter(({ metadata: { namespace }, spec, status }) => {
    if (spec.accountName !== account.metadata.name || !spec.harvester) return false;
    const occupant = {
      namespace,
      template: spec.harvester.cluster,
      platformID: status?.platformID,
    };
    return neighboursOf(occupant, fleet).length > 0;
  });
  if (exposed.length === 0) return;
  throw new Stalled(
    'TargetNamespaceShared',
    `another team can reach the VMs and disks of ${formatList(exposed.map(({ metadata }) => keyText(metadata)))}, or the reverse, through a shared target namespace; replace these clusters with ones in a target namespace for each team, or accept it by setting spec.${ESCAPE}`,
  );
}
