import type { FleetUpgrade } from '../../api/fleet-upgrade.ts';
import { annotations } from '../../api/names.ts';
import { digest } from '../../common/digest.ts';
import { isOlder } from '../../common/versions.ts';
import { isPaused } from '../../runtime/lifecycle.ts';
import type { ObjectReader } from '../../runtime/readers.ts';
import type { Platforms } from '../platform.ts';
import { isRestored } from '../provisioned/state.ts';
import { approvedStagesOf, attemptOf } from './controls.ts';
import { fetchSelectedClusters, type SelectedCluster } from './selection.ts';
import { endingOf } from './status.ts';

export interface FleetUpgradeInputs {
  attempt: string;
  /** Set once this attempt is over. No change in a cluster wakes the workflow after that. */
  endedAs?: 'Complete' | 'Failed';
  approvedStages?: string[];
  /** A digest of the selected clusters' fields, so that a large fleet stays out of Temporal's history. */
  clustersDigest?: string;
}

export async function readFleetUpgradeInputs(
  upgrade: FleetUpgrade,
  hub: ObjectReader,
  platforms: Platforms,
): Promise<FleetUpgradeInputs> {
  const ending = endingOf(upgrade);
  if (ending) return { attempt: attemptOf(upgrade), endedAs: ending.phase };
  return inputsOfRunningUpgrade(upgrade, await fetchSelectedClusters(upgrade, hub, platforms));
}

export const inputsOfRunningUpgrade = (
  upgrade: FleetUpgrade,
  selected: readonly SelectedCluster[],
): FleetUpgradeInputs => ({
  attempt: attemptOf(upgrade),
  approvedStages: approvedStagesOf(upgrade),
  clustersDigest: digest(selected.map((each) => fieldsOf(each, upgrade.spec.version))),
});

function fieldsOf(selected: SelectedCluster, target: string): object {
  const { name, region, labels, memberState, cluster, blueprint, report } = selected;
  const { metadata, spec, status } = cluster;
  const hasStopped = report.state === 'NotReady' || report.state === 'Stalled';
  return {
    name,
    region,
    labels,
    memberState,
    uid: metadata.uid,
    generation: metadata.generation,
    upgradedBy: metadata.annotations?.[annotations.upgradedBy],
    imageVersions: metadata.annotations?.[annotations.imageVersions],
    isPaused: isPaused(cluster),
    isRestored: isRestored(cluster),
    version: status?.version,
    controlPlaneVersion: status?.controlPlaneVersion,
    state: report.state,
    // The FleetUpgrade quotes a cluster that has stopped. The steps of one that is at work wake nothing.
    storedMessage: hasStopped ? status?.message : undefined,
    accountUid: blueprint?.account.metadata.uid,
    accountGeneration: blueprint?.account.metadata.generation,
    // Applications matter only once the cluster has been given the version.
    unhealthyApplications: isOlder(spec.version, target) ? [] : selected.unhealthyApplications,
  };
}
