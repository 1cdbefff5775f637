// The steps between a request for a restore and its start. None of them touches a machine.
import { annotations } from '../../../src/api/names.ts';
import {
  provisionedClusters,
  type ProvisionedCluster,
} from '../../../src/api/provisioned-cluster.ts';
import type { Recovery, RestoreRequest } from '../../../src/api/recovery.ts';
import { timestamp } from '../../../src/api/status.ts';
import { atVersion, imagesFor } from '../../../src/clusters/blueprint/blueprint.ts';
import { shapeDigestsOf } from '../../../src/clusters/provisioned/digests.ts';
import { effectsOf } from '../../../src/clusters/recovery/effects.ts';
import { beginRecovery, restoredVersionOf } from '../../../src/clusters/recovery/plan.ts';
import {
  currentRequestOf,
  isOpenRequest,
  LATEST,
  requestOf,
  runningRecoveryOf,
  snapshotIn,
} from '../../../src/clusters/recovery/state.ts';
import { Stalled, Superseded, throwSuperseded } from '../../../src/common/failures.ts';
import { truncate } from '../../../src/common/text.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { retryOnConflict } from '../../../src/kube/errors.ts';
import { updateStatus } from '../../../src/kube/status.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import { closeApprovalsOf } from '../../runtime/approvals.ts';
import { recordEvent } from '../../runtime/events.ts';
import { getIfCurrent } from '../../runtime/precondition.ts';
import { listSnapshots, verifySnapshot } from '../backups/snapshots.ts';
import type { ClusterDependencies } from '../dependencies.ts';
import { provisionedClusterLifecycle } from '../lifecycles.ts';
import { findLaunchError } from '../maintenance/launching.ts';
import { withClusterScope, type ClusterScope } from '../provisioning/cluster-scope.ts';
import { withClusterClient } from '../provisioning/credentials.ts';

const PROBE_MS = 10_000;
const MAX_MESSAGE_LENGTH = 1000;

export interface ExaminedRequest {
  isApproved: boolean;
  isReachable: boolean;
  summary: string;
}

export const requestActivities = (dependencies: ClusterDependencies) => ({
  /** Stalls if the restore could not work. It records what would be lost, and voids an approval that showed something else. */
  examineRestoreRequest: (precondition: Precondition): Promise<ExaminedRequest> =>
    withClusterScope(dependencies, precondition, async (scope) => {
      const { cluster } = scope.stored;
      const id = requestOf(cluster) ?? throwSuperseded();
      const recorded = currentRequestOf(cluster);
      // While the request waits, the snapshot is not read again at every health check.
      const snapshot =
        (recorded?.state === 'Awaiting' && recorded.snapshot) ||
        (await fetchVerified(scope, recorded?.snapshot?.id ?? snapshotIn(id)));
      const version = await chooseVersion(dependencies, scope, snapshot);
      const isReachable = await checkIfReachable(scope);
      const now = Date.now();
      const effects = effectsOf({ cluster, request: id, snapshot, version, isReachable, now });
      const isAsShown = recorded?.effects?.change === effects.change;
      if (!isAsShown) {
        const restoreRequest: RestoreRequest = { id, state: 'Awaiting', snapshot, effects };
        await scope.recordStatus(() => ({ restoreRequest }));
      }
      const isApproved = isAsShown && recorded.state === 'Approved';
      return { isApproved, isReachable, summary: effects.summary };
    }),

  /** The point of no return. */
  beginRestore: (precondition: Precondition): Promise<void> =>
    withClusterScope(dependencies, precondition, async (scope) => {
      const { hub, provider, platform, stored } = scope;
      const { cluster } = stored;
      const { id, state, snapshot, effects } = currentRequestOf(cluster) ?? throwSuperseded();
      if (state !== 'Approved' || !snapshot || !effects) throw new Superseded();
      // A reset may skip the steps that compare the approval with the machines.
      const known = new Set(cluster.status?.machines?.map(({ name }) => name));
      if ((await provider.findMachines()).some(({ name }) => !known.has(name))) {
        throw new Superseded();
      }
      const recovery = {
        request: id,
        clusterUID: cluster.metadata.uid ?? throwSuperseded(),
        snapshot,
        version: effects.version,
        startedAt: timestamp(new Date()),
      };
      const shapes = shapeDigestsOf(cluster, platform);
      await scope.recordStatus((status) => beginRecovery({ ...cluster, status }, recovery, shapes));
      await recordEvent(hub, cluster, {
        type: 'Warning',
        reason: 'RestoreStarted',
        message: `Slipway has begun to ${effects.summary}`,
      });
    }),
});

export function requestBookkeeping({ hub }: ClusterDependencies) {
  const read = (precondition: Precondition) => (): Promise<ProvisionedCluster> =>
    getIfCurrent(hub, provisionedClusterLifecycle, precondition);
  return {
    async refuseRestoreRequest(precondition: Precondition, cause: string): Promise<void> {
      const message = truncate(cause, MAX_MESSAGE_LENGTH);
      const { after } = await updateStatus(hub, provisionedClusters, read(precondition), (live) => {
        const id = requestOf(live) ?? throwSuperseded();
        return { ...live.status, restoreRequest: { id, state: 'Refused' as const, message } };
      });
      await recordEvent(hub, after, {
        type: 'Warning',
        reason: 'RestoreRefused',
        message: `The cluster is not restored, and no machine was touched: ${message}`,
      });
    },

    /** Clears away a request that was rejected, refused or withdrawn, and a restore that came with a backup of the hub. */
    async closeRestoreRequest(precondition: Precondition): Promise<void> {
      const { after } = await updateStatus(hub, provisionedClusters, read(precondition), (live) => {
        const { restoreRequest, recovery } = live.status ?? {};
        return {
          ...live.status,
          restoreRequest: isOpenRequest(restoreRequest) ? currentRequestOf(live) : restoreRequest,
          recovery: recovery?.finishedAt ? recovery : runningRecoveryOf(live),
        };
      });
      const request = currentRequestOf(after);
      if (isOpenRequest(request)) return;
      await closeApprovalsOf(hub, precondition);
      if (request) await removeRequest(hub, after, request.id);
    },
  };
}

/** Removes the annotation, unless it has become another request. */
export const removeRequest = (
  hub: KubeClient,
  { metadata: key }: ProvisionedCluster,
  request: string,
): Promise<void> =>
  retryOnConflict(async () => {
    const { metadata } = (await hub.get(provisionedClusters, key)) ?? throwSuperseded();
    if (metadata.annotations?.[annotations.restoreSnapshot] !== request) return;
    await hub.patch(provisionedClusters, key, {
      metadata: {
        resourceVersion: metadata.resourceVersion,
        annotations: { [annotations.restoreSnapshot]: null },
      },
    });
  });

async function fetchVerified(scope: ClusterScope, asked: string): Promise<Recovery['snapshot']> {
  const backups = { ...scope, ...scope.stored };
  const chosen = asked === LATEST ? (await listSnapshots(backups))[0]?.id : asked;
  if (!chosen) {
    throw new Stalled(
      'SnapshotMissing',
      `the bucket has no good snapshot of cluster ${scope.cluster.metadata.name}; "slipway backups" shows where they should be`,
    );
  }
  const { id, time, version } = await verifySnapshot(backups, chosen);
  return { id, time, version };
}

/** Stalls unless a master of that version can be launched, so that the old ones are not destroyed in vain. */
async function chooseVersion(
  dependencies: ClusterDependencies,
  scope: ClusterScope,
  snapshot: Recovery['snapshot'],
): Promise<string> {
  const { stored } = scope;
  const current = stored.cluster.status?.controlPlaneVersion ?? stored.cluster.spec.version;
  const available = [current, snapshot.version]
    .flatMap((version) => imagesFor(atVersion(stored, version)))
    .map(({ version }) => version);
  const version = restoredVersionOf(stored.cluster, snapshot, available);
  const error = await findLaunchError(dependencies, scope, [{ role: 'master', version }]);
  if (error) throw new Stalled('CannotReplace', `a new master could not be launched: ${error}`);
  return version;
}

export const checkIfReachable = (scope: ClusterScope): Promise<boolean> =>
  withClusterClient(scope, (client) => client.until(AbortSignal.timeout(PROBE_MS)).isReady());
