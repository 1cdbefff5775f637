import { writeFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { provisionedClusters } from '../../api/provisioned-cluster.ts';
import { readSnapshot } from '../../clusters/kubeadm/snapshots.ts';
import { openHub, type HubOptions } from '../hub/connection.ts';
import { describeTarget, fetchTarget, parseTarget } from '../hub/targets.ts';
import { print } from '../terminal/output.ts';

export async function saveSnapshot(
  text: string,
  options: HubOptions & { to: string },
): Promise<void> {
  const { hub, namespace } = openHub(options);
  const target = parseTarget(text, [provisionedClusters], namespace);
  const { snapshot } = (await fetchTarget(hub, target)).status ?? {};
  if (!snapshot) {
    throw new Error(
      `${describeTarget(target)} has no snapshot yet; Slipway takes a snapshot before each upgrade`,
    );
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
  print(
    `Saved the snapshot to ${options.to}. It was taken at ${snapshot.time}, when the cluster ran ${snapshot.version}`,
  );
}
