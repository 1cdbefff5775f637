import { rotationAnnotations, type CredentialHolder } from '../../api/cluster-access.ts';
import { clusterClaims } from '../../api/cluster-claim.ts';
import { clusters, type Cluster } from '../../api/cluster.ts';
import type { Kind } from '../../api/kind.ts';
import { belongsTo, ownerKubeconfigName } from '../../api/names.ts';
import { provisionedClusters, type ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import { isRotationPending } from '../../clusters/access/requests.ts';
import { waitFor } from '../../common/wait.ts';
import type { KubeClient } from '../../kube/client.ts';
import { isPaused } from '../../runtime/lifecycle.ts';
import { newRequest } from '../controls/annotate.ts';
import { openHub, type HubOptions } from '../hub/connection.ts';
import { fetchTarget, parseTarget } from '../hub/targets.ts';
import { rotateToken } from '../members/rotate-token.ts';
import { print } from '../terminal/output.ts';
import { annotateAsOwner } from './kubeconfig.ts';
import { describeCluster, fetchBuiltCluster } from './target.ts';

const ROTATION_TIMEOUT_MS = 60_000;

export async function rotate(text: string, options: HubOptions): Promise<void> {
  const { hub, namespace } = openHub(options);
  const accepted: Kind[] = [clusterClaims, provisionedClusters, clusters];
  const { kind, key } = parseTarget(text, accepted, namespace);
  if (kind !== clusters) {
    const cluster = await fetchBuiltCluster({ hub, namespace }, text);
    return rotateCertificate(hub, cluster, 'owner');
  }
  const member = await fetchTarget(hub, { kind: clusters, key });
  const built = await fetchProvisionedCluster(hub, member);
  return built ? rotateCertificate(hub, built, 'hub') : rotateToken(hub, member);
}

async function fetchProvisionedCluster(
  hub: KubeClient,
  member: Cluster,
): Promise<ProvisionedCluster | undefined> {
  const namespace = member.spec?.ownerNamespace;
  const candidates = namespace ? await hub.list(provisionedClusters, { namespace }) : [];
  return candidates.find(({ spec }) => belongsTo(spec, member));
}

/** Slipway does the work, because it holds the cluster's CA. It goes on if this command is interrupted. */
async function rotateCertificate(
  hub: KubeClient,
  cluster: ProvisionedCluster,
  holder: CredentialHolder,
): Promise<void> {
  const { name, namespace, deletionTimestamp } = cluster.metadata;
  const target = `provisionedcluster/${name} -n ${namespace}`;
  if (deletionTimestamp) throw new Error(`${describeCluster(cluster)} is being deleted`);
  if (isPaused(cluster)) {
    throw new Error(
      `${describeCluster(cluster)} is paused, so nothing is rotated; an administrator must first run "slipway resume ${target}"`,
    );
  }
  await annotateAsOwner(hub, cluster, { [rotationAnnotations[holder]]: newRequest() });
  const { irrevocableUntil } = (await untilRotated(hub, cluster, holder)).status?.credentials ?? {};

  const revoked = irrevocableUntil
    ? 'Earlier ones are revoked, with one exception'
    : 'The old one no longer works';
  print(`The ${holder} has a new credential for ${describeCluster(cluster)}. ${revoked}.`);
  if (irrevocableUntil) {
    print(
      `The certificate that release 0.3.0 issued cannot be revoked. Every copy of it works until ${irrevocableUntil}.`,
    );
  }
  if (holder === 'owner') {
    print(
      `Get the new kubeconfig with "slipway kubeconfig ${target}", or from Secret ${ownerKubeconfigName(name)}.`,
    );
  }
}

function untilRotated(
  hub: KubeClient,
  cluster: ProvisionedCluster,
  holder: CredentialHolder,
): Promise<ProvisionedCluster> {
  let live = cluster;
  const readIfRotated = async (): Promise<ProvisionedCluster | undefined> => {
    live = await fetchTarget(hub, { kind: provisionedClusters, key: cluster.metadata });
    return isRotationPending(live, holder) ? undefined : live;
  };
  return waitFor(readIfRotated, {
    timeoutMs: ROTATION_TIMEOUT_MS,
    onTimeout() {
      const cause = live.status?.credentials?.error ?? 'Slipway has not answered';
      return new Error(
        `the ${holder}'s old credential for ${describeCluster(cluster)} may still work: ${cause}. The request stands, and Slipway completes it as soon as it can`,
      );
    },
  });
}
