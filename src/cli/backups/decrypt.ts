// Reads a backup with nothing but its two files and the exported key.
import {
  createReadStream,
  existsSync,
  mkdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { openRecord } from '../../clusters/backups/record.ts';
import { DATA_SUFFIX } from '../../clusters/backups/store.ts';
import { unpack } from '../../clusters/backups/streams.ts';
import { keyText } from '../../kube/objects.ts';
import { CLUSTER_KEY_NAMES, CLUSTER_KEYS, type ClusterPki } from '../../pki/cluster-pki.ts';
import { saveIfVerified } from '../clusters/snapshot.ts';
import { print } from '../terminal/output.ts';
import { readKeyFile } from './keys.ts';

export async function decryptSnapshot(
  recordFile: string,
  { key, to }: { key: string; to: string },
): Promise<void> {
  const subject = `the snapshot of ${recordFile}`;
  const opened = openRecord(readFileSync(present(recordFile), 'utf8'), readKeyFile(key), subject);
  const { id, cluster, time, version, etcdVersion } = opened.record;
  const dataFile = present(join(dirname(recordFile), id + DATA_SUFFIX));
  if (existsSync(to)) throw new Error(`${to} exists; give --to a new folder`);

  const [database, pki] = [join(to, 'etcd.db'), join(to, 'pki')];
  mkdirSync(to, { recursive: true, mode: 0o700 });
  try {
    await saveIfVerified(database, (save) =>
      unpack(createReadStream(dataFile), opened, subject, save),
    );
    writePki(pki, opened.secrets.pki);
  } catch (error) {
    rmSync(to, { recursive: true });
    throw error;
  }
  print(
    `Wrote ${database} for etcdutl snapshot restore, and the cluster's keys to ${pki}. The snapshot is of cluster ${keyText(cluster)} at ${time}, when it ran Kubernetes ${version} and etcd ${etcdVersion}`,
  );
}

function present(file: string): string {
  if (existsSync(file)) return file;
  throw new Error(
    `${file} does not exist; download both objects of the snapshot from the bucket into one folder`,
  );
}

/** With the names that kubeadm uses. */
function writePki(folder: string, pki: ClusterPki): void {
  for (const name of CLUSTER_KEY_NAMES) {
    for (const part of ['cert', 'key'] as const) {
      const file = join(folder, CLUSTER_KEYS[name][part]);
      mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
      writeFileSync(file, pki[name][part], { mode: 0o600 });
    }
  }
}
