import { createInterface } from 'node:readline/promises';
import { annotations, ownerKubeconfigName } from '../../api/names.ts';
import { provisionedClusters, type ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import { isBuilt } from '../../clusters/provisioned/state.ts';
import { countOf } from '../../common/text.ts';
import type { KubeClient } from '../../kube/client.ts';
import { keyText } from '../../kube/objects.ts';
import { openHub, type HubOptions } from '../hub/connection.ts';
import { follow } from '../hub/follow.ts';
import { printLeftBehind } from '../hub/left-behind.ts';
import { print } from '../terminal/output.ts';
import { describeCluster, fetchCluster } from './target.ts';

type RemovalOptions = HubOptions & { yes?: boolean };

const NO_CLUSTER = 'to delete the claim itself, use kubectl';

export async function deleteCluster(
  text: string,
  options: RemovalOptions & { wait?: boolean },
): Promise<void> {
  const { hub, namespace } = openHub(options);
  const cluster = await fetchCluster({ hub, namespace }, text, NO_CLUSTER);
  if (!options.yes) await confirm(cluster, 'This destroys');
  await startDeletion(hub, cluster, { detach: false });
  print(`${describeCluster(cluster)} is being torn down`);
  printKeptBackups(cluster);
  if (!options.wait) return;
  await untilGone(hub, cluster);
  await printLeftBehind(hub, cluster);
  print(`${describeCluster(cluster)} is gone`);
}

export async function detachCluster(text: string, options: RemovalOptions): Promise<void> {
  const { hub, namespace } = openHub(options);
  const cluster = await fetchCluster({ hub, namespace }, text, NO_CLUSTER);
  const { metadata, status } = cluster;
  const isChanging = status?.phase === 'Progressing' && !metadata.deletionTimestamp;
  if (!isBuilt(cluster) || isChanging) {
    throw new Error(
      `${describeCluster(cluster)} is being built or changed, and would be left unfinished; wait until that is done`,
    );
  }
  if (!options.yes) await confirm(cluster, 'Slipway will permanently stop managing');
  await startDeletion(hub, cluster, { detach: true });
  print(`${describeCluster(cluster)} is being detached`);
  printKeptBackups(cluster);
  await untilGone(hub, cluster);
  print(
    `${describeCluster(cluster)} is gone. Its machines keep running, and the kubeconfig in Secret ${ownerKubeconfigName(metadata.name)} still works`,
  );
}

function printKeptBackups({ status }: ProvisionedCluster): void {
  if (!status?.backups?.latest) return;
  print(`Its backups stay in ${status.backups.location} until someone removes them`);
}

/** Asks only on a terminal. */
async function confirm(
  { metadata, spec, status }: ProvisionedCluster,
  action: string,
): Promise<void> {
  if (!process.stdin.isTTY) return;
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const machines = countOf(status?.machines?.length ?? spec.masterNum + spec.workerNum, 'machine');
  const answer = await terminal
    .question(
      `${action} cluster ${keyText(metadata)} and its ${machines}. Type "${metadata.name}" to continue: `,
    )
    .finally(() => terminal.close());
  if (answer.trim() !== metadata.name) {
    throw new Error(`you did not type "${metadata.name}", so nothing was done`);
  }
}

/** An admission policy refuses the deletion unless an annotation confirms it. */
async function startDeletion(
  hub: KubeClient,
  { metadata }: ProvisionedCluster,
  { detach }: { detach: boolean },
): Promise<void> {
  const { name, uid } = metadata;
  await hub.patch(provisionedClusters, metadata, {
    metadata: {
      uid,
      annotations: {
        [annotations.confirmDelete]: name,
        [annotations.detach]: detach ? name : null,
      },
    },
  });
  await hub.delete(provisionedClusters, metadata);
}

const untilGone = (hub: KubeClient, { metadata }: ProvisionedCluster): Promise<void> =>
  follow(hub, provisionedClusters, metadata, {
    onMessage: print,
    isDone: (live) => live?.metadata.uid !== metadata.uid,
  });
