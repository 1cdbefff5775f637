import { annotations } from '../../api/names.ts';
import { provisionedClusters, type ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import { pendingRequestOf, suspensionOf } from '../../clusters/backups/requests.ts';
import { pollFor, waitFor } from '../../common/wait.ts';
import type { KubeClient } from '../../kube/client.ts';
import { annotateAsOwner } from '../clusters/kubeconfig.ts';
import { describeCluster, fetchBuiltCluster } from '../clusters/target.ts';
import { newRequest } from '../controls/annotate.ts';
import { openHub, type HubOptions } from '../hub/connection.ts';
import { fetchTarget } from '../hub/targets.ts';
import { print, printError } from '../terminal/output.ts';

/** A requester cannot read the account, and its new settings take a moment to reach the cluster's status. */
const SETTINGS_DELAY_MS = 5000;

export const noBackupsError = (cluster: ProvisionedCluster): Error =>
  new Error(
    `${describeCluster(cluster)} has no backups; ask an administrator to set spec.backups in CloudAccount ${cluster.spec.accountName}`,
  );

/** Slipway does the work, and goes on if this command is interrupted. Only the id goes to standard output. */
export async function backUp(
  text: string,
  options: HubOptions & { timeout: number },
): Promise<void> {
  const connection = openHub(options);
  const { hub } = connection;
  const cluster = await fetchBuiltCluster(connection, text);
  const hasBackups = async (): Promise<boolean> =>
    (await fetchUnlessSuspended(hub, cluster)).status?.backups !== undefined;
  if (!(await pollFor(hasBackups, { timeoutMs: SETTINGS_DELAY_MS }))) throw noBackupsError(cluster);

  await annotateAsOwner(hub, cluster, { [annotations.backup]: newRequest() });
  // If someone else asks meanwhile, the answer to that later request serves for this one too.
  const readAnswer = async () => {
    const live = await fetchUnlessSuspended(hub, cluster);
    if (!live.status?.backups) throw noBackupsError(cluster);
    return pendingRequestOf(live) ? undefined : live.status.backups;
  };
  const { request, location, lastError } = await waitFor(readAnswer, {
    timeoutMs: options.timeout * 1000,
    intervalMs: 1000,
    onTimeout: () =>
      new Error(
        `the backup of ${describeCluster(cluster)} has not finished yet. The request stands; "slipway backups ${text}" will show the result`,
      ),
  });
  if (!request?.snapshot) {
    throw new Error(`the backup of ${describeCluster(cluster)} failed: ${request?.error}`);
  }
  printError(`The snapshot is verified, and is in ${location}`);
  if (lastError) printError(lastError.message);
  print(request.snapshot);
}

async function fetchUnlessSuspended(
  hub: KubeClient,
  { metadata }: ProvisionedCluster,
): Promise<ProvisionedCluster> {
  const live = await fetchTarget(hub, { kind: provisionedClusters, key: metadata });
  const suspension = suspensionOf(live);
  if (!suspension) return live;
  throw new Error(
    `${describeCluster(live)} ${suspension}, and no backup is taken for as long as that lasts`,
  );
}
