import {
  cloudProviderRequestOf,
  harvesterClusters,
  type CloudProviderRequest,
} from '../../src/api/harvester-cluster.ts';
import { digest } from '../../src/common/digest.ts';
import { Stalled } from '../../src/common/failures.ts';
import { configMaps } from '../../src/kube/builtin.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { keyText } from '../../src/kube/objects.ts';
import { explainForbidden } from '../../src/runtime/references.ts';
import {
  ensureCloudProviderAccess,
  readManifests,
  withCredentials,
} from '../providers/harvester/cloud-provider.ts';
import type { GuestCluster } from '../providers/harvester/marks.ts';
import type { HarvesterSession } from '../providers/harvester/session.ts';

/** Writes a cluster's credentials into the ConfigMap that a ClusterResourceSet will deliver. */
export async function writeCloudProviderConfig(
  harvester: HarvesterSession,
  guest: GuestCluster,
  request: CloudProviderRequest,
): Promise<void> {
  const { hub } = harvester;
  const {
    configMap: { metadata },
    text,
    source,
  } = await readManifests(harvester, request);
  const holderKey = `slipway.dev/credentials-${digest(manifestsPathOf(request)).slice(0, 8)}`;
  const holder = metadata.annotations?.[holderKey];
  if (holder && holder !== keyText(guest) && (await checkIfStillUsedBy(hub, holder, request))) {
    throw new Stalled(
      'ManifestsShared',
      `${source} holds the credentials of HarvesterCluster ${holder}; give each cluster a ConfigMap of its own in updateCloudProviderConfig`,
    );
  }
  const filled = withCredentials(text, request, await ensureCloudProviderAccess(harvester, guest));
  if (filled === text && holder === keyText(guest)) return;
  const patch = {
    metadata: {
      resourceVersion: metadata.resourceVersion,
      annotations: { [holderKey]: keyText(guest) },
    },
    data: { [request.manifestsConfigMapKey]: filled },
  };
  await hub.patch(configMaps, metadata, patch).catch(explainForbidden);
}

const manifestsPathOf = (request: CloudProviderRequest): string =>
  [
    request.manifestsConfigMapNamespace,
    request.manifestsConfigMapName,
    request.manifestsConfigMapKey,
  ].join('/');

/** Two clusters that used the same key of a ConfigMap would overwrite each other without end. `holder` is `namespace/name`. */
async function checkIfStillUsedBy(
  hub: KubeClient,
  holder: string,
  request: CloudProviderRequest,
): Promise<boolean> {
  const [namespace, name] = holder.split('/');
  if (!name) return false;
  const cluster = await hub.get(harvesterClusters, { namespace, name });
  const theirs = cluster && cloudProviderRequestOf(cluster.spec);
  return theirs !== undefined && manifestsPathOf(theirs) === manifestsPathOf(request);
}
