import { createInterface } from 'node:readline/promises';
import { clusterClaims } from '../../api/cluster-claim.ts';
import type { Kind } from '../../api/kind.ts';
import { annotations, ownerKubeconfigName } from '../../api/names.ts';
import { provisionedClusters, type ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import { isBuilt } from '../../clusters/provisioned/state.ts';
import { countOf } from '../../common/text.ts';
import type { KubeClient } from '../../kube/client.ts';
import { keyText } from '../../kube/objects.ts';
import { openHub, type HubOptions } from '../hub/connection.ts';
import { follow } from '../hub/follow.ts';
import { describeTarget, fetchTarget, parseTarget, type Target } from '../hub/targets.ts';
import { say } from '../terminal/output.ts';

type Options = HubOptions & { yes?: boolean; wait?: boolean };

export const deleteCluster = (text: string, options: Options): Promise<void> =>
  remove(text, options, false);

export const detachCluster = (text: string, options: Options): Promise<void> =>
  remove(text, { ...options, wait: true }, true);

async function remove(text: string, options: Options, detaches: boolean): Promise<void> {
  const { hub, namespace } = openHub(options);
  const cluster = await resolve(
    hub,
    parseTarget<Kind>(text, [provisionedClusters, clusterClaims], namespace),
  );
  const { name, uid } = cluster.metadata;
  const key = { name, namespace };
  if (
    detaches &&
    (!isBuilt(cluster) ||
      (cluster.status?.phase === 'Progressing' && !cluster.metadata.deletionTimestamp))
  ) {
    throw new Error(
      `ProvisionedCluster ${keyText(key)} is being built or changed, and would be left half way; wait until it has settled`,
    );
  }
  if (process.stdin.isTTY && !options.yes) await confirm(cluster, detaches);

  await hub.patch(provisionedClusters, key, {
    metadata: {
      uid,
      annotations: {
        [annotations.confirmDelete]: name,
        [annotations.detach]: detaches ? name : null,
      },
    },
  });
  await hub.delete(provisionedClusters, cluster.metadata);
  say(`ProvisionedCluster ${keyText(key)} is being ${detaches ? 'detached' : 'torn down'}`);
  if (!options.wait) return;
  await follow(hub, provisionedClusters, key, {
    onMessage: say,
    isDone: (live) => live?.metadata.uid !== uid,
  });
  const runsOn = `. Its machines run on, and Secret ${ownerKubeconfigName(name)} still opens it`;
  say(`ProvisionedCluster ${keyText(key)} is gone${detaches ? runsOn : ''}`);
}

async function resolve(hub: KubeClient, target: Target): Promise<ProvisionedCluster> {
  const { key } = target;
  if (target.kind === provisionedClusters) {
    return fetchTarget(hub, { kind: provisionedClusters, key });
  }
  const claim = await fetchTarget(hub, { kind: clusterClaims, key });
  const cluster = await hub.get(provisionedClusters, { ...key, name: claim.spec.clusterName });
  if (cluster?.spec.claim.name === key.name) return cluster;
  throw new Error(
    `${describeTarget(target)} has no cluster; to delete the claim itself, use kubectl`,
  );
}

async function confirm({ metadata, spec }: ProvisionedCluster, detaches: boolean): Promise<void> {
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const machines = countOf(spec.masterNum + spec.workerNum, 'machine');
  const answer = await terminal
    .question(
      `This ${detaches ? 'lets go, for good, of' : 'destroys'} cluster ${keyText(metadata)} and its ${machines}. Type its name to go on: `,
    )
    .finally(() => terminal.close());
  if (answer.trim() !== metadata.name) {
    throw new Error(`that is not "${metadata.name}", so nothing was done`);
  }
}
