import type { Application } from '../../../api/application.ts';
import type { Cluster } from '../../../api/cluster.ts';
import { traitKindsOf } from '../../content/traits/kinds.ts';
import { isInRegions } from '../../placement/eligibility.ts';
import { toPlacementCluster } from '../../placement/placement-cluster.ts';
import { mayReach, recordedSenderOf } from '../../sync/rights.ts';
import { deliveryInputs, type DeliveryInputs } from '../shared/inputs.ts';

export interface ApplicationInputs extends DeliveryInputs {
  traitKinds: string[];
}

export function applicationInputs(
  application: Application,
  fleet: readonly Cluster[],
): ApplicationInputs {
  const { metadata, spec, status } = application;
  const sender = recordedSenderOf(metadata.namespace, status);
  const placedOn = new Set(status?.clusters);
  const holders = new Set(status?.inventory?.clusters);
  return {
    traitKinds: traitKindsOf(application),
    ...deliveryInputs(application, fleet, {
      members: fleet.map((cluster) => toPlacementCluster(cluster, metadata.namespace)),
      isCandidate: (cluster) => isInRegions(cluster, spec.regions) || placedOn.has(cluster.name),
      // An Application leaves a cluster that is closed to it, which has to be online for that.
      isClosed: (cluster) =>
        !mayReach(sender, cluster) && !placedOn.has(cluster.name) && !holders.has(cluster.name),
      extraFieldsOf: ({ labels, cloudArea, taints, failoverClock }) => ({
        labels,
        cloudArea,
        taints,
        // Not `validUntil`, which the monitor keeps renewing.
        failoverClockStart: failoverClock?.startedAt,
      }),
    }),
  };
}
