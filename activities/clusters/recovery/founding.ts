// The steps that give a cluster a new control plane from a snapshot.
import { provisionedClusters } from '../../../src/api/provisioned-cluster.ts';
import type { Recovery } from '../../../src/api/recovery.ts';
import { timestamp } from '../../../src/api/status.ts';
import { policyOf } from '../../../src/clusters/accounts/operations.ts';
import { shapeDigestsOf } from '../../../src/clusters/provisioned/digests.ts';
import { replaceFailedMaster } from '../../../src/clusters/recovery/plan.ts';
import { revisionAt, runningRecoveryOf } from '../../../src/clusters/recovery/state.ts';
import { Superseded, throwSuperseded } from '../../../src/common/failures.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import { recordEvent } from '../../runtime/events.ts';
import { grantDownload } from '../backups/snapshots.ts';
import type { ClusterDependencies } from '../dependencies.ts';
import { chooseImage } from '../maintenance/launching.ts';
import { withClusterScope, type ClusterScope } from '../provisioning/cluster-scope.ts';
import { withClusterClient } from '../provisioning/credentials.ts';
import { joiningStep } from '../provisioning/machine-steps.ts';
import { sendBootData } from '../provisioning/machines.ts';
import { removeRequest } from './requests.ts';

export interface RestorePlan {
  snapshot: string;
  /** The machine that starts from the snapshot. */
  master: string;
  /** The machines that must be gone before it does. */
  removals: string[];
}

/** A step that is superseded unless a restore is under way. */
export const restoreStep =
  <T>(
    dependencies: ClusterDependencies,
    work: (scope: ClusterScope, recovery: Recovery) => Promise<T>,
  ) =>
  (precondition: Precondition): Promise<T> =>
    withClusterScope(dependencies, precondition, (scope) =>
      work(scope, runningRecoveryOf(scope.cluster) ?? throwSuperseded()),
    );

export const foundingActivities = (dependencies: ClusterDependencies) => ({
  planRestore: restoreStep(dependencies, async (scope, recovery): Promise<RestorePlan> => {
    const { hub, platform, recordStatus, stored } = scope;
    const { cluster } = stored;
    const { version } = recovery;
    // Otherwise the cluster would be upgraded again at once, and the upgrade may be what broke it.
    if (cluster.spec.version !== version) {
      const patch = { metadata: { uid: cluster.metadata.uid }, spec: { version } };
      await hub.patch(provisionedClusters, cluster.metadata, patch);
      throw new Superseded();
    }
    const image = await chooseImage(dependencies, scope, { role: 'master', version });
    const shapes = shapeDigestsOf(cluster, platform);
    const { machines = [], recovery: { master } = recovery } = await recordStatus((status) => ({
      ...image,
      ...replaceFailedMaster({ ...cluster, status }, status.recovery ?? recovery, shapes),
    }));
    const removals = machines.filter(({ phase }) => phase === 'Removing').map(({ name }) => name);
    return { snapshot: recovery.snapshot.id, master, removals };
  }),

  sendSnapshot: joiningStep(dependencies, 'Booting', async (scope, machine) => {
    const recovery = runningRecoveryOf(scope.cluster);
    // Two control planes behind one address would each serve their own data.
    const isAlone = scope.cluster.status?.machines?.every(
      ({ name, role }) => role === 'worker' || name === machine.name,
    );
    if (recovery?.master !== machine.name || !isAlone) throw new Superseded();
    // A machine may take one join timeout to ask for its boot data, and another to use it.
    const seconds = 2 * policyOf(scope.stored).joinTimeoutSeconds;
    const grant = await grantDownload({ ...scope, ...scope.stored }, recovery.snapshot.id, seconds);
    const source = { ...grant, revision: revisionAt(Date.now()) };
    await withClusterClient(scope, (client) => sendBootData(scope, client, machine, source));
  }),

  finishRestore: restoreStep(dependencies, async ({ hub, cluster, recordStatus }, recovery) => {
    // This comes first, because an annotation that outlasted the restore would ask for another.
    await removeRequest(hub, cluster, recovery.request);
    await recordStatus(() => ({
      recovery: { ...recovery, finishedAt: timestamp(new Date()) },
      outage: {},
    }));
    await recordEvent(hub, cluster, {
      type: 'Normal',
      reason: 'Restored',
      message: `The cluster is back as it was at ${recovery.snapshot.time}, from snapshot ${recovery.snapshot.id}`,
    });
  }),
});
