import { SNAPSHOT_ID } from '../../api/backups.ts';
import { annotations } from '../../api/names.ts';
import { provisionedClusters, type ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import type { RestoreRequest } from '../../api/recovery.ts';
import {
  formatRequest,
  LATEST,
  requestOf,
  runningRecoveryOf,
} from '../../clusters/recovery/state.ts';
import { waitFor } from '../../common/wait.ts';
import type { KubeClient } from '../../kube/client.ts';
import { isPaused } from '../../runtime/lifecycle.ts';
import { fetchUndecidedOf } from '../approval/undecided.ts';
import { newRequest } from '../controls/annotate.ts';
import { openHub, type HubOptions } from '../hub/connection.ts';
import { fetchTarget } from '../hub/targets.ts';
import { print } from '../terminal/output.ts';
import { annotateAsOwner } from './kubeconfig.ts';
import { describeCluster, fetchBuiltCluster } from './target.ts';

/** Slipway reads the whole snapshot before it answers. */
const ANSWER_TIMEOUT_MS = 15 * 60_000;

interface RestoreOptions extends HubOptions {
  snapshot?: string;
  cancel?: boolean;
}

/** Only asks. Nothing happens to the cluster until an approver agrees. */
export async function restore(text: string, options: RestoreOptions): Promise<void> {
  const { hub, namespace } = openHub(options);
  const { snapshot, cancel } = options;
  if (snapshot !== undefined && !SNAPSHOT_ID.test(snapshot)) {
    throw new Error(
      `--snapshot must be an id such as 20260131-140500-9f3c; "slipway backups ${text}" lists them`,
    );
  }
  const cluster = await fetchBuiltCluster({ hub, namespace }, text);
  if (cancel) return withdraw(hub, cluster);
  checkMayAsk(cluster);
  const id = formatRequest(snapshot ?? LATEST, newRequest());
  await annotateAsOwner(hub, cluster, { [annotations.restoreSnapshot]: id });
  print(`Checking ${snapshot ? `snapshot ${snapshot}` : 'the latest snapshot'}`);
  const { state, message, effects } = await untilAnswered(hub, cluster, id);
  if (state === 'Refused' || state === 'Rejected') {
    throw new Error(`${describeCluster(cluster)} is not restored: ${message}`);
  }
  if (effects) print(`\n${effects.details}\n`);
  print(
    state === 'Approved'
      ? `The restore is approved. Follow it with "slipway status ${targetOf(cluster)}".`
      : `Nothing has been changed yet. To start the restore, an approver runs "slipway approve ${targetOf(cluster)}".`,
  );
}

const targetOf = ({ metadata }: ProvisionedCluster): string =>
  `provisionedcluster/${metadata.name} -n ${metadata.namespace}`;

function checkMayAsk(cluster: ProvisionedCluster): void {
  const subject = describeCluster(cluster);
  if (cluster.metadata.deletionTimestamp) throw new Error(`${subject} is being deleted`);
  if (isPaused(cluster)) {
    throw new Error(
      `${subject} is paused; an administrator must first run "slipway resume ${targetOf(cluster)}"`,
    );
  }
  if (runningRecoveryOf(cluster) && cluster.status?.phase === 'Progressing') {
    throw new Error(
      `${subject} is being restored already; "slipway status ${targetOf(cluster)}" shows how far that has come`,
    );
  }
}

async function withdraw(hub: KubeClient, cluster: ProvisionedCluster): Promise<void> {
  if (!requestOf(cluster)) {
    const cause = runningRecoveryOf(cluster)
      ? 'is being restored, and that cannot be undone once it has begun'
      : 'has no request for a restore';
    throw new Error(`${describeCluster(cluster)} ${cause}`);
  }
  await annotateAsOwner(hub, cluster, { [annotations.restoreSnapshot]: null });
  print(`The request to restore ${describeCluster(cluster)} is withdrawn`);
}

/** A request that waits counts as answered once its Approval exists, so that a script can approve it next. */
function untilAnswered(
  hub: KubeClient,
  cluster: ProvisionedCluster,
  id: string,
): Promise<RestoreRequest> {
  const target = { kind: provisionedClusters, key: cluster.metadata };
  const readAnswer = async (): Promise<RestoreRequest | undefined> => {
    const live = await fetchTarget(hub, target);
    const { restoreRequest: request, recovery } = live.status ?? {};
    if (recovery?.request === id) return { id, state: 'Approved' };
    if (request?.id !== id) {
      if (requestOf(live) === id) return undefined;
      throw new Error(
        `someone has withdrawn or replaced this request for ${describeCluster(live)}`,
      );
    }
    if (request.state !== 'Awaiting') return request;
    const open = await fetchUndecidedOf(hub, target);
    return open.some(({ spec }) => spec.change === request.effects?.change) ? request : undefined;
  };
  return waitFor(readAnswer, {
    timeoutMs: ANSWER_TIMEOUT_MS,
    intervalMs: 1000,
    onTimeout: () =>
      new Error(
        `Slipway has not answered, and the request stands; check that the worker is running, and look for it in "slipway approvals"`,
      ),
  });
}
