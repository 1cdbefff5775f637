// A machine's Node and bootstrap token, in the cluster that the machine belongs to.
import { annotations } from '../../../src/api/names.ts';
import type { Machine } from '../../../src/api/provisioned-cluster.ts';
import {
  bootstrapToken,
  bootstrapTokenSecret,
} from '../../../src/clusters/kubeadm/bootstrap-token.ts';
import { isNodeOf } from '../../../src/clusters/maintenance/node-health.ts';
import { nodes, secrets, type Node } from '../../../src/kube/builtin.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import type { ClusterScope } from './cluster-scope.ts';
import { readKey } from './credentials.ts';

export async function fetchNode(client: KubeClient, machine: Machine): Promise<Node | undefined> {
  const node = machine.nodeName ? await client.get(nodes, { name: machine.nodeName }) : undefined;
  return isNodeOf(machine, node) ? node : undefined;
}

/** The last command of a machine's boot script annotates its Node. */
export async function checkIfJoined(client: KubeClient, machine: Machine): Promise<boolean> {
  const node = await fetchNode(client, machine);
  return node?.metadata.annotations?.[annotations.booted] !== undefined;
}

export async function revokeToken(
  scope: ClusterScope,
  client: KubeClient,
  { name }: Machine,
): Promise<void> {
  const token = bootstrapToken(await readKey(scope, 'ca'), name);
  await client.delete(secrets, bootstrapTokenSecret(token).metadata);
}
