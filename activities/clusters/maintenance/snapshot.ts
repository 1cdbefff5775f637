import { createWriteStream } from 'node:fs';
import { mkdir, rename } from 'node:fs/promises';
import { hostname } from 'node:os';
import { resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { timestamp } from '../../../src/api/status.ts';
import {
  deleteSnapshots,
  MAX_SNAPSHOT_MIB,
  storeSnapshot,
} from '../../../src/clusters/kubeadm/snapshots.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { isOlder } from '../../../src/common/versions.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import { recordEvent } from '../../runtime/events.ts';
import type { ClusterDependencies } from '../dependencies.ts';
import { withClusterScope } from '../provisioning/cluster-scope.ts';
import { listEtcdMembers, withControlPlane, type ControlPlaneScope } from './control-plane.ts';

export const snapshotActivities = (dependencies: ClusterDependencies) => ({
  /** Acts only until the first master is on `target`, so that the last snapshot of the old version is kept. */
  takeSnapshot: (precondition: Precondition, target: string): Promise<void> =>
    withClusterScope(
      dependencies,
      precondition,
      (clusterScope) =>
        withControlPlane(dependencies, clusterScope, async (scope) => {
          const { hub, cluster, recordStatus, etcd } = scope;
          const { controlPlaneVersion: version = target } = cluster.status ?? {};
          if (!isOlder(version, target)) return;
          const source = (await listEtcdMembers(scope))?.find(({ isHealthy }) => isHealthy);
          if (!source) throw new Error('no member of etcd is healthy');
          const now = new Date();
          const name = `${cluster.spec.id}-etcd-${now.toISOString().replaceAll(/\D/g, '')}`;
          const { snapshotFolder } = dependencies;
          const pieces = etcd.streamSnapshot(source.name);
          const place = await (snapshotFolder
            ? saveToFolder(pieces, snapshotFolder, name)
            : saveToHub(pieces, scope, name));
          await recordStatus(() => ({ snapshot: { place, version, time: timestamp(now) } }));
          await deleteSnapshots(hub, cluster, name);
          await recordEvent(hub, cluster, {
            type: 'Normal',
            reason: 'SnapshotTaken',
            message: `A snapshot of etcd, taken on ${version}, is in ${place}`,
          });
        }),
      { lease: 'snapshot' },
    ),
});

async function saveToFolder(
  pieces: AsyncIterable<Buffer>,
  folder: string,
  name: string,
): Promise<string> {
  const file = resolve(folder, `${name}.db.gz`);
  await mkdir(folder, { recursive: true });
  await pipeline(
    pieces,
    createGzip(),
    createWriteStream(`${file}.part`, { mode: 0o600, flush: true }),
  );
  await rename(`${file}.part`, file);
  return `${hostname()}:${file}`;
}

async function saveToHub(
  pieces: AsyncIterable<Buffer>,
  { hub, cluster }: ControlPlaneScope,
  name: string,
): Promise<string> {
  const chunks: Buffer[] = [];
  await pipeline(pieces, createGzip(), async (gzipped: AsyncIterable<Buffer>) => {
    let bytes = 0;
    for await (const chunk of gzipped) {
      chunks.push(chunk);
      bytes += chunk.length;
      if (bytes <= MAX_SNAPSHOT_MIB * 2 ** 20) continue;
      throw new Stalled(
        'SnapshotTooLarge',
        `the etcd snapshot of cluster ${cluster.metadata.name} is over ${MAX_SNAPSHOT_MIB} MiB compressed, which is too much for the hub; start the workers with --snapshot-folder, then run "slipway retry"`,
      );
    }
  });
  return storeSnapshot(hub, cluster, name, Buffer.concat(chunks));
}
