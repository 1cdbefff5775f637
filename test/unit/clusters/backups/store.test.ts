import { execFileSync } from 'node:child_process';
import { buffer } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { ensureKeyring } from '../../../../src/clusters/backups/access.ts';
import { decrypt } from '../../../../src/clusters/backups/cipher.ts';
import {
  addToKeyring,
  createBackupKey,
  fetchKeyring,
  formatKeyring,
  keyringSecretOf,
  parseKeyring,
} from '../../../../src/clusters/backups/keys.ts';
import { SnapshotStore } from '../../../../src/clusters/backups/store.ts';
import { CLUSTER_KEY_NAMES } from '../../../../src/pki/cluster-pki.ts';
import {
  chunksOf,
  newEtcdSnapshot,
  withFlippedBit,
} from '../../../support/clusters/etcd-snapshots.ts';
import { MemoryServer } from '../../../support/kube/memory-server.ts';

const KEY = createBackupKey();
const SETTINGS = { bucket: 'bucket', prefix: 'slipway' };
const FOLDER = 'slipway/main/id/';
const PKI = Object.fromEntries(
  CLUSTER_KEY_NAMES.map((name) => [name, { cert: btoa(name), key: `private key of ${name}` }]),
);
const SNAPSHOT = newEtcdSnapshot(100_000);

function memoryBucket() {
  const objects = new Map();
  return {
    objects,
    async *list(prefix) {
      for (const [key, { length }] of objects) {
        if (key.startsWith(prefix)) yield { key, size: length };
      }
    },
    read: async (key) => objects.get(key) && chunksOf(objects.get(key), 4096),
    write: async (key, body) =>
      void objects.set(key, typeof body === 'string' ? Buffer.from(body) : await buffer(body)),
    remove: async (key) => void objects.delete(key),
    abortUploads: async () => {},
  };
}

function newStore(bucket = memoryBucket(), keyring = [KEY]) {
  const cluster = { id: 'id', namespace: 'team', name: 'dev' };
  const store = new SnapshotStore({
    bucket,
    settings: SETTINGS,
    account: 'main',
    cluster,
    keyring,
  });
  const facts = { cause: 'Schedule', version: 'v1.34.3', etcdVersion: '3.6.5', pki: PKI };
  const add = (data = chunksOf(SNAPSHOT)) => store.add({ ...facts, data }, keyring[0]);
  const verify = async (id) => store.download(await store.open(id));
  return { store, bucket, objects: bucket.objects, add, verify };
}

const OPENSSL = ['enc', '-aes-256-ctr', '-pbkdf2', '-pass'];

test('openssl and gzip get the snapshot back from what is stored', async () => {
  const { store, objects, add } = newStore();
  const { id } = await add();
  const { secrets } = await store.open(id);
  const input = objects.get(`${FOLDER}${id}.db.gz.enc`);
  const gzipped = execFileSync('openssl', [...OPENSSL, `pass:${secrets.passphrase}`, '-d'], {
    input,
  });
  expect(gunzipSync(gzipped).equals(SNAPSHOT)).toBe(true);
  expect(secrets.pki).toEqual(PKI);
  expect((await store.open((await add()).id)).secrets.passphrase).not.toBe(secrets.passphrase);
});

test("what openssl encrypts is decrypted, also when the salt's bytes come one by one", async () => {
  const stored = execFileSync('openssl', [...OPENSSL, 'pass:word'], { input: 'a snapshot' });
  expect(String(await buffer(decrypt(chunksOf(stored, 1), 'word')))).toBe('a snapshot');
});

test('a snapshot is uploaded while it is still being read', async () => {
  const { bucket, add } = newStore();
  const { write } = bucket;
  let [read, uploaded, mostHeld] = [0, 0, 0];
  async function* counted(chunks, count) {
    for await (const chunk of chunks) {
      count(chunk.length);
      mostHeld = Math.max(mostHeld, read - uploaded);
      yield chunk;
    }
  }
  bucket.write = (key, body) =>
    write(key, typeof body === 'string' ? body : counted(body, (bytes) => (uploaded += bytes)));
  await add(counted(chunksOf(newEtcdSnapshot(4 * 2 ** 20)), (bytes) => (read += bytes)));
  expect(mostHeld).toBeLessThan(2 ** 20);
});

describe('a snapshot is not recorded, and leaves nothing behind,', () => {
  test("if etcd's checksum is wrong", async () => {
    const { objects, add } = newStore();
    await expect(add(chunksOf(withFlippedBit(SNAPSHOT, 5)))).rejects.toThrow('did not give back');
    expect(objects.size).toBe(0);
  });

  test('if the bucket gives back something else', async () => {
    const { bucket, objects, add } = newStore();
    bucket.read = async (key) => chunksOf(withFlippedBit(objects.get(key), 50_000));
    await expect(add()).rejects.toThrow('did not give back');
    expect(objects.size).toBe(0);
  });
});

test.for([
  ['a bit of its header', (data) => withFlippedBit(data, 0)],
  ['a bit of its salt', (data) => withFlippedBit(data, 9)],
  ["a bit of gzip's unchecked date", (data) => withFlippedBit(data, 20)],
  ['a bit of its body', (data) => withFlippedBit(data, 50_000)],
  ['its end', (data) => data.subarray(0, -1)],
  ['everything', () => Buffer.alloc(0)],
  ['something appended', (data) => Buffer.concat([data, Buffer.alloc(10_000)])],
])('data that differs in %s is corrupt', async ([, change]) => {
  const { objects, add, verify } = newStore();
  const { id } = await add();
  const key = `${FOLDER}${id}.db.gz.enc`;
  objects.set(key, change(objects.get(key)));
  await expect(verify(id)).rejects.toMatchObject({ reason: 'SnapshotCorrupt' });
});

test('a download that breaks off is not taken for corruption', async () => {
  const { store, bucket, objects, add } = newStore();
  const opened = await store.open((await add()).id);
  bucket.read = async (key) =>
    (async function* () {
      yield objects.get(key).subarray(0, 5000);
      throw new Error('connection reset');
    })();
  await expect(store.download(opened)).rejects.toEqual(new Error('connection reset'));
});

test('a change of any field of a record is noticed', async () => {
  const { store, objects, add } = newStore();
  const { id } = await add();
  const key = `${FOLDER}${id}.json`;
  const record = JSON.parse(objects.get(key));
  const changes = {
    format: 2,
    id: '20200101-000000-0000',
    cluster: { ...record.cluster, name: 'other' },
    time: '2020-01-01T00:00:00Z',
    cause: 'Request',
    version: 'v1.35.0',
    etcdVersion: '3.5.0',
    size: 1,
    etcdSize: 1,
    sha256: '0',
    fingerprints: { ...record.fingerprints, ca: '0' },
    sealed: record.sealed.slice(4),
  };
  expect(Object.keys(record).toSorted()).toEqual([...Object.keys(changes), 'backupKey'].toSorted());
  const texts = Object.entries(changes).map(([field, value]) =>
    JSON.stringify({ ...record, [field]: value }),
  );
  for (const text of [...texts, '', 'null', '{']) {
    objects.set(key, Buffer.from(text));
    await expect(store.open(id), text).rejects.toMatchObject({ reason: 'SnapshotCorrupt' });
  }
});

test('only recorded snapshots with their data and a known key are good', async () => {
  const { store, bucket, objects, add, verify } = newStore();
  const [good, cut, unrecorded] = [await add(), await add(), await add()];
  const otherKey = createBackupKey();
  const foreign = await newStore(bucket, [otherKey]).add();
  const renamed = '20200101-000000-0000';
  objects.set(`${FOLDER}${cut.id}.db.gz.enc`, Buffer.alloc(1));
  objects.delete(`${FOLDER}${unrecorded.id}.json`);
  objects.set(`${FOLDER}${renamed}.json`, objects.get(`${FOLDER}${good.id}.json`));
  expect(await store.list()).toEqual({
    good: [good],
    damaged: [cut],
    unreadable: [foreign.id, renamed],
    unrecorded: [unrecorded.id],
  });
  await expect(verify(foreign.id)).rejects.toMatchObject({ reason: 'SnapshotForeign' });
  await expect(verify(unrecorded.id)).rejects.toMatchObject({ reason: 'SnapshotMissing' });
  await newStore(bucket, [KEY, otherKey]).verify(foreign.id);
});

test('data is not removed because a listing missed its record', async () => {
  const { store, add, verify } = newStore();
  const { id } = await add();
  await store.removeLeftovers({ unrecorded: [id] });
  await expect(verify(id)).resolves.toBeUndefined();
});

describe('the backup key', () => {
  const account = { metadata: { name: 'main' }, spec: { backups: SETTINGS } };

  test('is generated once, however many backups begin together', async () => {
    const [hub, bucket] = [new MemoryServer('hub').client, memoryBucket()];
    const keyrings = await Promise.all(
      [1, 2, 3].map(() => ensureKeyring({ hub, account }, bucket)),
    );
    expect(keyrings).toEqual(Array(3).fill(await fetchKeyring(hub, 'main')));
  });

  test('is not generated while the bucket has snapshots of any cluster of the account', async () => {
    const server = new MemoryServer('hub');
    const { bucket, add } = newStore();
    await add();
    const ensure = (name) =>
      ensureKeyring({ hub: server.client, account: { ...account, metadata: { name } } }, bucket);
    await expect(ensure('main')).rejects.toMatchObject({ reason: 'BackupKeyLost' });
    expect(server.all('secrets')).toEqual([]);
    expect(await ensure('mai')).toHaveLength(1);
  });

  test('stays the one that seals when another is imported', async () => {
    const hub = new MemoryServer('hub').client;
    const other = createBackupKey();
    await addToKeyring(hub, 'main', [KEY]);
    expect(await addToKeyring(hub, 'main', [other, KEY])).toEqual([other]);
    expect(await fetchKeyring(hub, 'main')).toEqual([KEY, other]);
  });

  test('is refused, and not quoted, if it was copied wrongly', () => {
    const text = formatKeyring([KEY]);
    expect(parseKeyring(text.replace('\n', '\r\n'), 'file')).toEqual([KEY]);
    const other = formatKeyring([{ ...createBackupKey(), id: KEY.id }]);
    for (const wrong of ['', text.slice(0, -2), other]) {
      expect(() => parseKeyring(wrong, 'file')).toThrow(/^file is damaged[^:]*$/);
    }
  });

  test('has a Secret of its own for each account, however long the name', () => {
    const [a, b] = ['a', 'b'].map((end) => keyringSecretOf('x'.repeat(252) + end).name);
    expect(a).not.toBe(b);
    expect(a.length).toBeLessThanOrEqual(253);
  });
});
