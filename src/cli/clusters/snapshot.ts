import { existsSync } from 'node:fs';
import { open, rm, writeFile } from 'node:fs/promises';
import { gunzipSync } from 'node:zlib';
import { cloudAccounts } from '../../api/cloud-account.ts';
import { provisionedClusters, type ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import { withSnapshotStore } from '../../clusters/backups/access.ts';
import { snapshotIdIn } from '../../clusters/backups/store.ts';
import type { Chunks } from '../../clusters/backups/streams.ts';
import { readSnapshot } from '../../clusters/kubeadm/snapshots.ts';
import type { KubeClient } from '../../kube/client.ts';
import { openHub, type HubOptions } from '../hub/connection.ts';
import { fetchTarget, parseTarget } from '../hub/targets.ts';
import { print } from '../terminal/output.ts';
import { describeCluster } from './target.ts';

interface Saved {
  time: string;
  version: string;
}

export async function saveSnapshot(
  text: string,
  options: HubOptions & { to: string; snapshot?: string },
): Promise<void> {
  const { hub, namespace } = openHub(options);
  const cluster = await fetchTarget(hub, parseTarget(text, [provisionedClusters], namespace));
  if (existsSync(options.to)) throw new Error(`${options.to} exists; give --to another file`);
  const id = options.snapshot ?? snapshotIdIn(cluster.status?.snapshot?.place);
  const { time, version } = await (id === undefined
    ? saveFromHub(hub, cluster, options.to)
    : saveFromBucket(hub, cluster, id, options.to));
  print(
    `Saved the snapshot to ${options.to}. It was taken at ${time}, when the cluster ran ${version}`,
  );
}

async function saveFromHub(
  hub: KubeClient,
  cluster: ProvisionedCluster,
  file: string,
): Promise<Saved> {
  const { snapshot } = cluster.status ?? {};
  if (!snapshot) {
    throw new Error(
      `${describeCluster(cluster)} has no snapshot yet; Slipway takes a snapshot before each upgrade. To save a backup, name it with --snapshot`,
    );
  }
  const gzipped = await readSnapshot(hub, snapshot.place);
  if (!gzipped) {
    throw new Error(
      `the snapshot of ${describeCluster(cluster)} is not on the hub; copy ${snapshot.place}, and unpack it with gunzip`,
    );
  }
  if (gzipped.length === 0) {
    throw new Error(`${snapshot.place} were deleted; restore them from a backup of the hub`);
  }
  await writeFile(file, gunzipSync(gzipped), { mode: 0o600, flag: 'wx' });
  return snapshot;
}

async function saveFromBucket(
  hub: KubeClient,
  cluster: ProvisionedCluster,
  id: string,
  file: string,
): Promise<Saved> {
  const key = { name: cluster.spec.accountName };
  const account = await fetchTarget(hub, { kind: cloudAccounts, key });
  const { signal } = new AbortController();
  return withSnapshotStore({ hub, cluster, account, signal }, async (store) => {
    const opened = await store.open(id);
    await saveIfVerified(file, (save) => store.download(opened, save));
    return opened.record;
  });
}

/** Creates a private file with what `download` passes to `save`. A snapshot is verified only at its end, so the file goes again if that fails. */
export async function saveIfVerified(
  file: string,
  download: (save: (snapshot: Chunks) => Promise<void>) => Promise<void>,
): Promise<void> {
  await using handle = await open(file, 'wx', 0o600);
  try {
    await download((snapshot) => writeFile(handle, snapshot));
  } catch (error) {
    await rm(file);
    throw error;
  }
}
