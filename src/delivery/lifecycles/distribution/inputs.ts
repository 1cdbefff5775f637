import type { Cluster } from '../../../api/cluster.ts';
import type { Distribution } from '../../../api/distribution.ts';
import { toMember } from '../../../members/cluster/to-member.ts';
import { rolloutInForceOf } from '../../rollouts/gates.ts';
import { mayReach, recordedSenderOf } from '../../sync/rights.ts';
import { isApprovedOrOffline, namedTargets, selectsAll } from '../../sync/targets.ts';
import { deliveryInputs, type DeliveryInputs } from '../shared/inputs.ts';

export interface DistributionInputs extends DeliveryInputs {
  deploy: boolean;
  targetsAll: boolean;
  namedTargetCount: number;
}

export function distributionInputs(
  distribution: Distribution,
  fleet: readonly Cluster[],
): DistributionInputs {
  const { metadata, spec, status } = distribution;
  const sender = recordedSenderOf(metadata.namespace, status);
  const targetsAll = selectsAll(spec.targets);
  const named = new Set(namedTargets(spec.targets));
  // Only stages and overrides select clusters by label.
  const readsLabels = rolloutInForceOf(distribution) !== undefined || spec.overrides !== undefined;
  return {
    deploy: spec.deploy,
    targetsAll,
    namedTargetCount: named.size,
    ...deliveryInputs(distribution, fleet, {
      members: fleet.map((cluster) => toMember(cluster, metadata.namespace)),
      isCandidate: (member) => (targetsAll ? isApprovedOrOffline(member) : named.has(member.name)),
      isClosed: (member) => !mayReach(sender, member),
      isNamed: ({ name }) => named.has(name),
      extraFieldsOf: ({ labels }) => (readsLabels ? labels : undefined),
    }),
  };
}
