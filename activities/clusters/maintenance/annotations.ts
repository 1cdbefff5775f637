// What Slipway records outside status, so that it outlasts the loss of that status.
import pLimit from 'p-limit';
import { annotations } from '../../../src/api/names.ts';
import {
  provisionedClusters,
  type ProvisionedCluster,
} from '../../../src/api/provisioned-cluster.ts';
import { imageVersionsOf } from '../../../src/clusters/blueprint/blueprint.ts';
import { formatMadeAs, type LiveCluster } from '../../../src/clusters/maintenance/health-check.ts';
import { nodeOf } from '../../../src/clusters/maintenance/node-health.ts';
import type { ObservedMachine } from '../../../src/clusters/maintenance/observed-state.ts';
import { nodes } from '../../../src/kube/builtin.ts';
import { ignoring } from '../../../src/kube/errors.ts';
import type { ControlPlaneScope } from './control-plane.ts';

export const PATCHES_AT_ONCE = 10;

/**
 * Records the Kubernetes version of each image that the spec names. This must happen before the spec
 * can change, and the CRD allows no change until the first health check has set `status.version`.
 */
export async function annotateImageVersions(
  { hub, platform }: ControlPlaneScope,
  cluster: ProvisionedCluster,
): Promise<void> {
  const { metadata } = cluster;
  const value = JSON.stringify(imageVersionsOf(cluster, platform));
  if (value === (metadata.annotations?.[annotations.imageVersions] ?? '{}')) return;
  await hub.patch(provisionedClusters, metadata, {
    metadata: { annotations: { [annotations.imageVersions]: value } },
  });
}

/** Records each machine's version and shape on its Node. */
export async function annotateNodes(
  { client }: ControlPlaneScope,
  machines: readonly ObservedMachine[],
  live: LiveCluster,
): Promise<void> {
  await pLimit(PATCHES_AT_ONCE).map(machines, async (machine) => {
    const node = nodeOf(machine, live.nodes);
    const value = formatMadeAs(machine);
    if (!node || node.metadata.annotations?.[annotations.madeAs] === value) return;
    await client
      .patch(nodes, node.metadata, { metadata: { annotations: { [annotations.madeAs]: value } } })
      .catch(ignoring(404));
  });
}
