import type { Cluster } from '../../../api/cluster.ts';
import type { Distribution } from '../../../api/distribution.ts';
import { toMember } from '../../../members/cluster/to-member.ts';
import { selects } from '../../../runtime/stages/cluster-selection.ts';
import { hasVaryingObjects } from '../../content/content.ts';
import type { OrderingInputs } from '../../dependencies/ordering.ts';
import { rolloutInForceOf } from '../../rollouts/gates.ts';
import type { SourceInputs } from '../../sources/pins/requests.ts';
import { mayReach, recordedSenderOf } from '../../sync/rights.ts';
import { followsFleet, isApprovedOrOffline, namedTargets } from '../../sync/targets.ts';
import { deliveryInputs, type DeliveryInputs } from '../shared/inputs.ts';

export interface DistributionInputs extends DeliveryInputs {
  deploy: boolean;
  /** The targets are `all` or a selector, so a cluster may become one without an edit. */
  targetsAll: boolean;
  namedTargetCount: number;
  /** Set if the spec has to be pinned. */
  source?: SourceInputs;
  /** The hub still stores what an earlier spec has pinned. Only a pass is given this. */
  hasFormerSource?: boolean;
  /** Only for a Distribution that has dependencies or dependents. */
  ordering?: OrderingInputs;
}

export function distributionInputs(
  distribution: Distribution,
  fleet: readonly Cluster[],
): DistributionInputs {
  const { metadata, spec, status } = distribution;
  const sender = recordedSenderOf(metadata.namespace, status);
  const targetsAll = followsFleet(spec.targets);
  const named = new Set(namedTargets(spec.targets));
  // For `targets.selector` it is enough to know which clusters match.
  const readsLabels =
    rolloutInForceOf(distribution) !== undefined ||
    spec.overrides !== undefined ||
    hasVaryingObjects(distribution);
  return {
    deploy: spec.deploy,
    targetsAll,
    namedTargetCount: named.size,
    ...deliveryInputs(distribution, fleet, {
      members: fleet.map((cluster) => toMember(cluster, metadata.namespace)),
      isCandidate: (member) =>
        targetsAll
          ? isApprovedOrOffline(member) && selects(spec.targets.selector, member)
          : named.has(member.name),
      isClosed: (member) => !mayReach(sender, member),
      isNamed: ({ name }) => named.has(name),
      extraFieldsOf: ({ labels }) => (readsLabels ? labels : undefined),
    }),
  };
}
