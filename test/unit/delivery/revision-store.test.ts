import { randomBytes } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { RevisionStore } from '../../../activities/delivery/revision-store.ts';
import { digest } from '../../../src/common/digest.ts';
import { MemoryServer } from '../../support/kube/memory-server.ts';

function newStore() {
  const hub = new MemoryServer('hub');
  const owner = { kind: 'Distribution', namespace: 'team', name: 'web' };
  return { hub, store: new RevisionStore(hub.client, owner) };
}

const manifest = { apiVersion: 'v1', kind: 'ConfigMap', data: null, spec: { list: [1, {}] } };
const overrides = [{ clusters: {}, jsonPatch: [{ op: 'add', path: '/a', value: null }], later: 1 }];

test.for([
  ['a Distribution', { resource: manifest }],
  ['a Distribution with overrides', { resource: manifest, overrides }],
  [
    'an Application',
    { template: manifest, traits: [{ kind: 'service', version: 'v1' }], overrides },
  ],
])('the revision of %s is loaded with its digest unchanged', async ([, content]) => {
  const { store } = newStore();
  await store.save(content);
  expect(await store.list()).toEqual([digest(content)]);
  expect(digest(await store.load(digest(content)))).toBe(digest(content));
});

test.for([
  ['is not gzip', Buffer.from('hunter2')],
  ['is not JSON', gzipSync('hunter2')],
  ['is not a revision', gzipSync('{"resource": "hunter2"}')],
])('a Secret that %s stalls, with its name and without its data', async ([, bytes]) => {
  const { hub, store } = newStore();
  await store.save({ resource: manifest });
  const [{ metadata, data }] = hub.all('secrets');
  data['content.json.gz'] = bytes.toString('base64');
  const error = await store.load(digest({ resource: manifest })).catch((thrown) => thrown);
  expect(error.reason).toBe('DamagedRecord');
  expect(error.message).toContain(metadata.name);
  expect(error.message).not.toContain('hunter2');
});

test('the limit of 1 MiB applies to the compressed bytes', async () => {
  const { store } = newStore();
  const saveNoise = (bytes) =>
    store.save({ resource: { data: randomBytes(bytes).toString('base64') } });
  await saveNoise(900_000);
  await expect(saveNoise(1_100_000)).rejects.toMatchObject({ reason: 'RevisionTooLarge' });
});
