// Gives the Nodes of workers the labels and taints of their pools.
import pLimit from 'p-limit';
import type { Machine } from '../../../src/api/provisioned-cluster.ts';
import { inService } from '../../../src/clusters/maintenance/machines.ts';
import { nodeOf } from '../../../src/clusters/maintenance/node-health.ts';
import { nodePatchFor, nodeSettingsOf } from '../../../src/clusters/pools/node-settings.ts';
import { nodes, type Node } from '../../../src/kube/builtin.ts';
import { ignoring, retryOnConflict } from '../../../src/kube/errors.ts';
import { fetchNode } from '../provisioning/nodes.ts';
import { PATCHES_AT_ONCE } from './annotations.ts';
import type { ControlPlaneScope } from './control-plane.ts';

export async function applyPoolSettings(
  { client, cluster }: ControlPlaneScope,
  machine: Machine,
): Promise<void> {
  const settings = nodeSettingsOf(cluster.spec, machine);
  if (!settings) return;
  await retryOnConflict(async () => {
    const node = await fetchNode(client, machine);
    const patch = node && nodePatchFor(node, settings);
    if (patch) await client.patch(nodes, node.metadata, patch).catch(ignoring(404));
  });
}

/** `listed` only tells which Nodes need a change. Each of those is read again. */
export async function applyAllPoolSettings(
  scope: ControlPlaneScope,
  machines: readonly Machine[],
  listed: readonly Node[],
): Promise<void> {
  const outdated = inService(machines).filter((machine) => {
    const node = nodeOf(machine, listed);
    const settings = nodeSettingsOf(scope.cluster.spec, machine);
    return node && settings && nodePatchFor(node, settings);
  });
  await pLimit(PATCHES_AT_ONCE).map(outdated, (machine) => applyPoolSettings(scope, machine));
}
