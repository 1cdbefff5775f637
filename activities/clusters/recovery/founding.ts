// The steps that give a cluster a new control plane from a snapshot.
import { provisionedClusters } from '../../../src/api/provisioned-cluster.ts';
import type { Recovery } from '../../../src/api/recovery.ts';
import { timestamp } from '../../../src/api/status.ts';
import { policyOf } from '../../../src/clusters/accounts/operations.ts';
import { hasUnrecordedMachines } from '../../../src/clusters/maintenance/changes-since-backup.ts';
import { shapeDigestsOf } from '../../../src/clusters/provisioned/digests.ts';
import { replaceFailedMaster } from '../../../src/clusters/recovery/plan.ts';
import { revisionAt, runningRecoveryOf } from '../../../src/clusters/recovery/state.ts';
import { Stalled, Superseded, throwSuperseded } from '../../../src/common/failures.ts';
import { retryOnConflict } from '../../../src/kube/errors.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import { recordEvent } from '../../runtime/events.ts';
import { grantDownload } from '../backups/snapshots.ts';
import type { ClusterDependencies } from '../dependencies.ts';
import { chooseImage } from '../maintenance/launching.ts';
import { bindStoredUsers } from '../provisioning/bindings.ts';
import { withClusterScope, type ClusterScope } from '../provisioning/cluster-scope.ts';
import { withClusterClient } from '../provisioning/credentials.ts';
import { joiningStep, recordedMachine, updateMachine } from '../provisioning/machine-steps.ts';
import { sendBootData } from '../provisioning/machines.ts';
import { checkIfReachable, removeRequest } from './requests.ts';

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
    await abandonIfOutdated(scope);
    // Otherwise the cluster would be upgraded again at once, and the upgrade may be what broke it.
    if (cluster.spec.version !== version) {
      const patch = { metadata: { uid: cluster.metadata.uid }, spec: { version } };
      await hub.patch(provisionedClusters, cluster.metadata, patch);
      throw new Superseded();
    }
    await checkFailedMasterIsDown(scope, recovery);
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

  /** From here on people may write to the cluster, so nothing marks this master as failed. The health check reports on it. */
  adoptRestoredMaster: restoreStep(dependencies, async (scope, recovery) => {
    const master = recordedMachine(scope, recovery.master);
    if (master?.phase !== 'Booting' && master?.phase !== 'Joined') throw new Superseded();
    await withClusterClient(scope, (client) =>
      retryOnConflict(() => bindStoredUsers(scope, client)),
    );
    await updateMachine(scope, master, { phase: 'Joined', since: undefined });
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

/** A hub that was rolled back from a snapshot of its own etcd keeps its UIDs, and may show a restore that is long over. */
async function abandonIfOutdated({ provider, recordStatus }: ClusterScope): Promise<void> {
  const instances = await provider.findMachines();
  const { recovery } = await recordStatus((status) =>
    hasUnrecordedMachines(status, instances)
      ? { recovery: undefined, restore: {}, observedInputs: undefined }
      : {},
  );
  if (!recovery) throw new Superseded();
}

/** A master whose boot failed late may serve all the same. Starting again would lose writes that no Approval has shown. */
async function checkFailedMasterIsDown(scope: ClusterScope, { master }: Recovery): Promise<void> {
  if (recordedMachine(scope, master)?.phase !== 'Failed' || !(await checkIfReachable(scope))) {
    return;
  }
  const { name, namespace } = scope.cluster.metadata;
  throw new Stalled(
    'RestoreIncomplete',
    `master ${master} did not finish its boot, but its API server answers, and may have taken changes; save what you need, and run "slipway restore provisionedcluster/${name} -n ${namespace}" to start again`,
  );
}
