// Backs up and restores the whole hub as Velero does, without the objects' status.
import { expect } from 'vitest';
import { cloudAccounts } from '../../src/api/cloud-account.ts';
import { clusters } from '../../src/api/cluster.ts';
import { kinds } from '../../src/api/kinds.ts';
import { provisionedClusters } from '../../src/api/provisioned-cluster.ts';
import { configMaps, namespaced, namespaces, secrets } from '../../src/kube/builtin.ts';
import { ignoring } from '../../src/kube/errors.ts';
import { controllersOf, untilServing } from '../../src/sandbox/clusters/control-plane.ts';
import { hub, launchOf, processes } from '../support/sandbox/sandbox.ts';

const CLUSTER_API = ['Cluster', 'Machine'].map((kind) =>
  namespaced('cluster.x-k8s.io/v1beta2', kind),
);

/** Lists owners before the objects that they own. */
export async function backUp() {
  const backup = [];
  for (const kind of [namespaces, secrets, configMaps, ...CLUSTER_API, ...kinds]) {
    for (const { metadata, status: _, ...object } of await hub.list(kind)) {
      const { name, namespace, labels, annotations, finalizers, ownerReferences } = metadata;
      backup.push([
        kind,
        {
          ...object,
          metadata: { name, namespace, labels, annotations, finalizers, ownerReferences },
        },
        metadata.uid,
      ]);
    }
  }
  return backup;
}

/** Restarts the hub with the same address and keys, and no objects. */
export async function emptyHub() {
  const { args, ...launch } = launchOf('hub');
  for (const name of ['hub', controllersOf('hub')]) await processes.kill(name);
  await processes.start('hub', { ...launch, args: [...args, '--etcd-prefix=/restored'] });
  await untilServing(processes, 'hub', hub.endpoint);
  await processes.revive(controllersOf('hub'));
}

/** What others depend on comes last: claims before clusters, workloads before members, and Secrets after all. */
function inWorstOrder(backup) {
  const late = [provisionedClusters, cloudAccounts, clusters, configMaps, secrets];
  const rankOf = ([kind]) => late.indexOf(kind);
  return backup.toSorted((a, b) => rankOf(a) - rankOf(b));
}

/**
 * Calls `beforeSecrets` when all else is back. Cluster API would own its objects again; every other
 * reference to an old UID is dropped.
 */
export async function restore(backup, beforeSecrets) {
  const newUids = new Map();
  let hasPaused = false;
  for (const [kind, object, oldUid] of inWorstOrder(backup)) {
    if (kind === secrets && !hasPaused) {
      hasPaused = true;
      await beforeSecrets();
    }
    object.metadata.ownerReferences &&= object.metadata.ownerReferences
      .filter(({ uid }) => newUids.has(uid))
      .map((owner) => ({ ...owner, uid: newUids.get(owner.uid) }));
    const made = await hub.create(kind, object).catch(ignoring(409));
    if (object.type === 'slipway.dev/status' || object.data?.['tls.key']) {
      expect(made, `Slipway has made ${object.metadata.name} anew`).toBeDefined();
    }
    if (CLUSTER_API.includes(kind)) newUids.set(oldUid, made.metadata.uid);
  }
}
