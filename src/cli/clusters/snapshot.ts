import { writeFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { provisionedClusters } from '../../api/provisioned-cluster.ts';
import { readSnapshot } from '../../clusters/kubeadm/snapshots.ts';
import { openHub, type HubOptions } from '../hub/connection.ts';
import { describeTarget, fetchTarget, parseTarget } from '../hub/targets.ts';
import { say } from '../terminal/output.ts';

export async function saveSnapshot(
  text: string,
  options: HubOptions & { to: string },
): Promise<void> {
  const { hub, namespace } = openHub(options);
  const target = parseTarget(text, [provisionedClusters], namespace);
  const { snapshot } = (await fetchTarget(hub, target)).status ?? {};
  if (!snapshot) {
    throw new Error(`${describeTarget(target)} has no snapshot; one is taken before each upgrade`);
  }
  const gzipped = await readSnapshot(hub, snapshot.place);
  if (!gzipped) {
    throw new Error(
      `the snapshot of ${describeTarget(target)} is not on the hub; copy ${snapshot.place}, and unpack it with gunzip`,
    );
  }
  if (gzipped.length === 0) {
    throw new Error(`${snapshot.place} were deleted; restore them from a backup of the hub`);
  }
  writeFileSync(options.to, gunzipSync(gzipped), { mode: 0o600, flag: 'wx' });
  say(`${options.to} has the etcd of ${snapshot.version}, as it was at ${snapshot.time}`);
}
