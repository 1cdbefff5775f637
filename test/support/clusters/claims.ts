import { expect } from 'vitest';
import { clusterClaims } from '../../../src/api/cluster-claim.ts';
import { provisionedClusters } from '../../../src/api/provisioned-cluster.ts';
import { secrets, secretText } from '../../../src/kube/builtin.ts';
import { KubeClient } from '../../../src/kube/client.ts';
import { ignoring } from '../../../src/kube/errors.ts';
import { parseStoredKubeconfig } from '../../../src/kube/stored-kubeconfig.ts';
import { hub, keyOf, untilGone, untilStatus, withCondition } from '../sandbox/sandbox.ts';

export const decide = (claim, phase, client = hub) =>
  client.patch(clusterClaims, keyOf(claim), { status: { phase } }, 'status');

export const editClaim = (claim, spec) => hub.patch(clusterClaims, keyOf(claim), { spec });

export const clusterKeyOf = ({ metadata, spec }) => ({
  namespace: metadata.namespace,
  name: spec.clusterName,
});

export const fetchClaimedCluster = (claim) => hub.get(provisionedClusters, clusterKeyOf(claim));

/** A client for a built cluster, from the kubeconfig that Slipway gives to its owner. */
export async function connectAsOwner({ metadata: { namespace, name } }) {
  const secret = await hub.get(secrets, { namespace, name: `${name}-kubeconfig` });
  return KubeClient.to(parseStoredKubeconfig(secretText(secret, 'value'), name));
}

export const buildWorkflowOf = ({ metadata, spec }) =>
  `provisionedcluster/${metadata.namespace}/${spec.clusterName}`;

export async function untilBuilt(claim) {
  await untilStatus(
    clusterClaims,
    claim,
    { phase: 'Approved', ...withCondition('Ready') },
    200_000,
  );
  return fetchClaimedCluster(claim);
}

export const untilError = (claim, reason, text) =>
  untilStatus(clusterClaims, claim, {
    phase: 'Error',
    reason,
    message: expect.stringMatching(text),
    ...withCondition('Stalled'),
  });

export async function startDeleting(cluster) {
  const key = keyOf(cluster);
  await hub
    .patch(provisionedClusters, key, {
      metadata: { annotations: { 'slipway.dev/confirm-delete': key.name } },
    })
    .catch(ignoring(404));
  await hub.delete(provisionedClusters, key);
}

export async function deleteCluster(cluster) {
  await startDeleting(cluster);
  await untilGone(hub, provisionedClusters, keyOf(cluster));
}
