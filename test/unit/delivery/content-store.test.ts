import { randomBytes } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { fetchArchive, packArchive } from '../../../src/delivery/sources/store/archive.ts';
import {
  ContentStore,
  fetchContent,
  findMissingPart,
} from '../../../src/delivery/sources/store/content-store.ts';
import {
  fetchRenders,
  NO_RENDERS,
  ObjectPool,
  packRenders,
} from '../../../src/delivery/sources/pins/renders.ts';
import { configMap, times } from '../../support/heavy-input.ts';
import { MemoryServer } from '../../support/kube/memory-server.ts';

const KIB = 1024;

function storeOn(hub, id = 'team/web', budget?) {
  const [namespace] = id.split('/');
  const sender = { namespace, isAdministrative: namespace === 'admin' };
  return new ContentStore(hub.client, `distribution/${id}`, sender, budget);
}

test('a content larger than a Secret comes back whole, and not at all while a part is missing', async () => {
  const hub = new MemoryServer('hub');
  const content = randomBytes(1_100_000);
  const sha256 = await storeOn(hub).hold(content);
  expect(content.equals(await fetchContent(hub.client, sha256))).toBe(true);
  expect(await findMissingPart(hub.client, sha256)).toBeUndefined();

  hub.objects.delete(`secrets/slipway-system/content-${sha256}-1`);
  expect(await fetchContent(hub.client, sha256)).toBeUndefined();
  expect(await findMissingPart(hub.client, sha256)).toContain(`${sha256}-1`);
});

test('a content that was changed is refused', async () => {
  const hub = new MemoryServer('hub');
  const [first] = await Promise.all(['a', 'b'].map((text) => storeOn(hub).hold(Buffer.from(text))));
  const [one, other] = hub.all('secrets');
  [one.data, other.data] = [other.data, one.data];
  await expect(fetchContent(hub.client, first)).rejects.toMatchObject({ reason: 'DamagedRecord' });
});

test('a content is stored once, and stays until its last holder lets go, even if they act at once', async () => {
  const hub = new MemoryServer('hub');
  const stores = ['a/web', 'b/web', 'c/web'].map((id) => storeOn(hub, id));
  await Promise.all(stores.map((store) => store.hold(Buffer.from('chart'))));
  expect(hub.all('secrets')).toHaveLength(1);

  const [sha256] = await Promise.all([
    storeOn(hub, 'd/web').hold(Buffer.from('chart')),
    ...stores.map((store) => store.holdOnly([])),
  ]);
  expect((await fetchContent(hub.client, sha256)).toString()).toBe('chart');
  await storeOn(hub, 'd/web').holdOnly([sha256]);
  expect(hub.all('secrets')).toHaveLength(1);
  await storeOn(hub, 'd/web').holdOnly([]);
  expect(hub.all('secrets')).toEqual([]);
});

describe('the budget', () => {
  const BUDGET = { hub: 100 * KIB, team: 30 * KIB };
  const hold = (hub, id) => storeOn(hub, id, BUDGET).hold(randomBytes(20 * KIB));
  const exceeded = (whose) => ({
    reason: 'StorageBudgetExceeded',
    message: expect.stringContaining(`sources of ${whose} `),
  });

  test("of a team covers all of its Distributions, and leaves the other teams' alone", async () => {
    const hub = new MemoryServer('hub');
    await hold(hub, 'team/one');
    await expect(hold(hub, 'team/two')).rejects.toMatchObject(exceeded('namespace team'));
    await hold(hub, 'other/one');
    await storeOn(hub, 'team/one').holdOnly([]);
    await hold(hub, 'team/two');
    expect(hub.all('secrets')).toHaveLength(2);
  });

  test('of the hub holds for administrators too', async () => {
    const hub = new MemoryServer('hub');
    for (const name of ['a', 'b', 'c', 'd']) await hold(hub, `admin/${name}`);
    await expect(hold(hub, 'admin/e')).rejects.toMatchObject(exceeded('the hub'));
  });
});

test('the same files give the same archive, in whatever order they were read', async () => {
  const hub = new MemoryServer('hub');
  const entries = Object.entries({ 'b\n.yaml': 'é\n', 'a/empty': '', 'c.tgz': '\0\n' });
  const treeOf = (files) => ({
    path: 'a',
    files: new Map(files.map(([name, text]) => [name, Buffer.from(text)])),
  });
  const sha256 = await storeOn(hub).hold(packArchive(treeOf(entries)));
  expect(await storeOn(hub).hold(packArchive(treeOf(entries.toReversed())))).toBe(sha256);
  expect(await fetchArchive(hub.client, sha256)).toEqual(treeOf(entries));
});

test('an object that many clusters get is stored once', async () => {
  const hub = new MemoryServer('hub');
  const pool = new ObjectPool(NO_RENDERS);
  const text = randomBytes(10 * KIB).toString('hex');
  const clusters = new Map(
    times(100, (index) => {
      const objects = pool.add([configMap('large', { data: { text } }), configMap(`own-${index}`)]);
      const render = { values: 'v', inputs: 'i', isUpgrade: false, output: { objects } };
      return [`c${index}`, render];
    }),
  );
  const packed = packRenders('pin', { clusters });
  expect(packed.length).toBeLessThan(3 * text.length);
  expect(await fetchRenders(hub.client, await storeOn(hub).hold(packed))).toEqual({ clusters });
});
