import { createInterface } from 'node:readline/promises';
import { clusterClaims } from '../api/cluster-claim.ts';
import type { Kind } from '../api/kind.ts';
import { provisionedClusters, type ProvisionedCluster } from '../api/provisioned-cluster.ts';
import { annotations } from '../domain/names.ts';
import { count } from '../domain/text.ts';
import type { KubeClient } from '../kube/client.ts';
import { keyText } from '../kube/objects.ts';
import { follow } from './follow.ts';
import {
  describeTarget,
  fetchTarget,
  openHub,
  parseTarget,
  type HubOptions,
  type Target,
} from './hub.ts';
import { say } from './output.ts';

export async function deleteCluster(
  text: string,
  options: HubOptions & { yes?: boolean; wait?: boolean },
): Promise<void> {
  const { hub, namespace } = openHub(options);
  const cluster = await resolve(
    hub,
    parseTarget<Kind>(text, [provisionedClusters, clusterClaims], namespace),
  );
  const { name, uid } = cluster.metadata;
  const key = { name, namespace };
  if (process.stdin.isTTY && !options.yes) await confirm(cluster);

  await hub.patch(provisionedClusters, key, {
    metadata: { uid, annotations: { [annotations.confirmDelete]: name } },
  });
  await hub.delete(provisionedClusters, cluster.metadata);
  say(`ProvisionedCluster ${keyText(key)} is being torn down`);
  if (!options.wait) return;
  await follow(hub, provisionedClusters, key, {
    onMessage: say,
    isDone: (live) => live?.metadata.uid !== uid,
  });
  say(`ProvisionedCluster ${keyText(key)} is gone`);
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

async function confirm({ metadata, spec }: ProvisionedCluster): Promise<void> {
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const machines = count(spec.masterNum + spec.workerNum, 'machine');
  const answer = await terminal
    .question(
      `This destroys cluster ${keyText(metadata)} and its ${machines}. Type its name to go on: `,
    )
    .finally(() => terminal.close());
  if (answer.trim() !== metadata.name) {
    throw new Error(`that is not "${metadata.name}", so nothing was deleted`);
  }
}
