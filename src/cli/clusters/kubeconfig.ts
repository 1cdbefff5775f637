import { randomUUID } from 'node:crypto';
import { KUBECONFIG_REQUEST_PREFIX } from '../../api/cluster-access.ts';
import { ownerKubeconfigName } from '../../api/names.ts';
import { provisionedClusters, type ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import { createRecipient, isPublicKey } from '../../clusters/access/sealing.ts';
import { waitFor } from '../../common/wait.ts';
import type { KubeClient } from '../../kube/client.ts';
import { hasCode } from '../../kube/errors.ts';
import { openHub, type HubOptions } from '../hub/connection.ts';
import { print } from '../terminal/output.ts';
import { describeCluster, fetchBuiltCluster } from './target.ts';

const ANSWER_TIMEOUT_MS = 60_000;

/** Asks Slipway for the kubeconfig, so that the caller needs no right to read Secrets. */
export async function printKubeconfig(text: string, options: HubOptions): Promise<void> {
  const { hub, namespace } = openHub(options);
  const cluster = await fetchBuiltCluster({ hub, namespace }, text);
  const recipient = await createRecipient();
  const request = KUBECONFIG_REQUEST_PREFIX + randomUUID();
  await annotateAsOwner(hub, cluster, { [request]: recipient.publicKey });
  try {
    print((await recipient.open(await untilAnswered(hub, cluster, request))).trimEnd());
  } finally {
    // If this fails, Slipway removes the request within a minute.
    await annotateAsOwner(hub, cluster, { [request]: null }).catch(() => undefined);
  }
}

/** Sets annotations that the cluster's owner may set; null removes one. */
export async function annotateAsOwner(
  hub: KubeClient,
  cluster: ProvisionedCluster,
  annotations: Record<string, string | null>,
): Promise<void> {
  const { metadata } = cluster;
  await hub
    .patch(provisionedClusters, metadata, { metadata: { uid: metadata.uid, annotations } })
    .catch((error: unknown) => {
      // An admission policy gives a cause, and its message says what to do.
      if (!hasCode(error, 403) || error.status.details?.causes) throw error;
      throw new Error(
        `${error.message}; this takes the role slipway-requester in namespace ${metadata.namespace}`,
      );
    });
}

function untilAnswered(
  hub: KubeClient,
  cluster: ProvisionedCluster,
  request: string,
): Promise<string> {
  const { metadata } = cluster;
  const readAnswer = async (): Promise<string | undefined> => {
    const value = (await hub.get(provisionedClusters, metadata))?.metadata.annotations?.[request];
    if (value) return isPublicKey(value) ? undefined : value;
    throw new Error(
      `the hub has no kubeconfig for the owner of ${describeCluster(cluster)}; see "slipway status provisionedcluster/${metadata.name}"`,
    );
  };
  return waitFor(readAnswer, {
    timeoutMs: ANSWER_TIMEOUT_MS,
    onTimeout: () =>
      new Error(
        `Slipway did not answer; ask an administrator to run "slipway doctor", or to read Secret ${ownerKubeconfigName(metadata.name)} for you`,
      ),
  });
}
