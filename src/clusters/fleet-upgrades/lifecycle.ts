import { fleetUpgrades, type FleetUpgrade } from '../../api/fleet-upgrade.ts';
import { STATUS_COPY_FINALIZER } from '../../api/names.ts';
import { formatList } from '../../common/text.ts';
import { messageWithRequests } from '../../runtime/approvals/rejections.ts';
import type { Lifecycle } from '../../runtime/lifecycle.ts';
import { weakenedGates } from '../../runtime/stages/gates.ts';
import type { Platforms } from '../platform.ts';
import { allRequestsOf, fleetUpgradeApprovalRules } from './approval-rules.ts';
import { readFleetUpgradeInputs, type FleetUpgradeInputs } from './inputs.ts';
import { fetchSelectedClusters } from './selection.ts';
import { toFleetUpgradeStatus, type FleetProgress } from './status.ts';

export const createFleetUpgradeLifecycle = (
  platforms: Platforms,
): Lifecycle<FleetUpgrade, FleetUpgradeInputs, FleetProgress> => ({
  kind: fleetUpgrades,
  finalizers: [STATUS_COPY_FINALIZER],
  approval: ({ spec, status }) =>
    JSON.stringify([weakenedGates(status?.gates, spec), status?.rejections]),
  approvalRules: fleetUpgradeApprovalRules,
  fullMessage: (upgrade, report) => messageWithRequests(report, upgrade, allRequestsOf(upgrade)),
  keepsStatusFor: () => 'any spec',
  readInputs: (upgrade, hub) => readFleetUpgradeInputs(upgrade, hub, platforms),
  toStatus: toFleetUpgradeStatus,

  /** Without this wait, a stage whose clusters have not been restored yet would count as passed. */
  async missingAfterRestore(upgrade, hub) {
    const { phase, clusters = [] } = upgrade.status ?? {};
    if (phase !== 'Progressing') return undefined;
    const selected = await fetchSelectedClusters(upgrade, hub, platforms);
    const present = new Set(selected.map(({ name }) => name));
    const missing = clusters.flatMap(({ names }) => names).filter((name) => !present.has(name));
    if (missing.length === 0) return undefined;
    return `the Cluster and the ProvisionedCluster of ${formatList(missing)}`;
  },
});
