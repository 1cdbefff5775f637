import { cloudAccounts } from '../../src/api/cloud-account.ts';
import { clusterClaims } from '../../src/api/cluster-claim.ts';
import { provisionedClusters } from '../../src/api/provisioned-cluster.ts';
import { merged } from '../../src/domain/json.ts';
import { ignoring } from '../../src/kube/errors.ts';
import { REGION, startGate } from './aws.ts';
import { hub, keyOf, newNamespace, untilGone, untilStatus, withCondition } from './sandbox.ts';

/** A namespace with an account of its own, whose calls to AWS pass through a gate. */
export async function newTeam(accountSpec = {}) {
  const [namespace, gate, { spec }] = await Promise.all([
    newNamespace(),
    startGate(),
    hub.get(cloudAccounts, { name: 'aws' }),
  ]);
  const own = { ...merged(spec, { aws: { endpoint: gate.url } }), allowedNamespaces: [namespace] };
  const account = await hub.create(cloudAccounts, {
    metadata: { name: namespace },
    spec: merged(own, accountSpec),
  });
  return {
    namespace,
    gate,
    account,
    claim: (claimSpec = {}, { name = 'request', client = hub } = {}) =>
      client.create(clusterClaims, {
        metadata: { namespace, name },
        spec: merged(smallCluster(namespace), claimSpec),
      }),
    /** Removes whatever the team still has, so that later stories see the same fleet. */
    async disband() {
      for (const cluster of await hub.list(provisionedClusters, { namespace })) {
        await deleteCluster(cluster);
      }
      await hub.delete(cloudAccounts, account.metadata);
      gate.close();
    },
  };
}

const smallCluster = (accountName) => ({
  clusterName: 'dev',
  version: 'v1.34.3',
  provider: 'AWS',
  masterNum: 1,
  workerNum: 1,
  accountName,
  providerAwsSpec: { region: REGION },
});

export const decide = (claim, phase, client = hub) =>
  client.patch(clusterClaims, keyOf(claim), { status: { phase } }, 'status');

export const edit = (claim, spec) => hub.patch(clusterClaims, keyOf(claim), { spec });

export const clusterKeyOf = ({ metadata, spec }) => ({
  namespace: metadata.namespace,
  name: spec.clusterName,
});

export const clusterOf = (claim) => hub.get(provisionedClusters, clusterKeyOf(claim));

export const buildWorkflowOf = ({ metadata, spec }) =>
  `provisionedcluster/${metadata.namespace}/${spec.clusterName}`;

export async function untilBuilt(claim) {
  await untilStatus(
    clusterClaims,
    claim,
    { phase: 'Approved', ...withCondition('Ready') },
    200_000,
  );
  return clusterOf(claim);
}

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
