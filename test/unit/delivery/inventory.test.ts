// An inventory that is too long for status. The names are long, so that few objects make one.
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { SpecLists } from '../../../activities/delivery/other-owners.ts';
import { distributionLifecycle } from '../../../src/delivery/lifecycles/distribution/lifecycle.ts';
import { storedBytesOf } from '../../../src/delivery/intent/hub-size.ts';
import { partsOf } from '../../../src/delivery/records/inventory-parts.ts';
import { fetchInventoryObjects } from '../../../src/delivery/records/inventory-reader.ts';
import { inventoryAfter, inventoryBefore } from '../../../src/delivery/status/inventory.ts';
import { DELIVERED } from '../../../src/delivery/sync/sync-result.ts';
import { listOf, memoryFleet, to } from '../../support/delivery/memory-fleet.ts';
import { oneDelivery } from '../../support/delivery/whole-passes.ts';

const MANY = 220;
const range = (count, from = 0) => Array.from({ length: count }, (_, index) => from + index);
const nameOf = (number) => `${number}-`.padEnd(250, 'x');
const refOf = (number) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  namespace: 'team',
  name: nameOf(number),
});
const configMap = (number, value = '1') => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: nameOf(number) },
  data: { value },
});
const specOf = (numbers, value) => ({
  resource: listOf(...numbers.map((number) => configMap(number, value))),
  targets: to('a'),
});

const numbersOn = (member) =>
  member
    .all('configmaps')
    .map(({ metadata }) => Number.parseInt(metadata.name))
    .sort((a, b) => a - b);
const namesOf = (secrets) => secrets.map(({ metadata }) => metadata.name);
const packedIn = ({ status }) => status.inventory.packed?.map(({ secret }) => secret) ?? [];

async function withMany() {
  const fleet = await oneDelivery();
  await fleet.deliver(specOf(range(MANY)));
  return fleet;
}

test('a long inventory goes into a Secret, prunes like any other, and returns to status when it is short', async () => {
  const fleet = await withMany();
  expect(fleet.read().status.inventory).toMatchObject({ objects: [], packed: [{ count: MANY }] });

  await fleet.deliver(specOf(range(MANY, 1)));
  expect(numbersOn(fleet.members.a)).toEqual(range(MANY, 1));
  expect(fleet.read().status.inventory).toMatchObject({ objects: [], packed: [{ count: MANY }] });
  expect(namesOf(fleet.secrets('inventory-'))).toEqual(packedIn(fleet.read()));

  await fleet.deliver(specOf([1]));
  expect(numbersOn(fleet.members.a)).toEqual([1]);
  expect(fleet.read().status.inventory).toEqual({ objects: [refOf(1)], clusters: ['a'] });
  expect(fleet.secrets('inventory-')).toEqual([]);
});

test('a worker reads the Secret once, and an edit of values writes none', async () => {
  const fleet = await withMany();
  fleet.restartWorker();
  const requests = await fleet.hubRequestsOf(async () => {
    await fleet.deliver(specOf(range(MANY), '2'));
    await fleet.pass();
  });
  expect(requests.filter((each) => /POST .*secrets|inventory-/.test(each))).toEqual([
    `GET /api/v1/namespaces/slipway-system/secrets/${packedIn(fleet.read())[0]}`,
  ]);
});

// Such a pass writes the new Secret, then status, and later the report, the status copy and the removal of the old Secret.
test.for([
  ['POST', 'secrets', 1],
  ['PUT', 'status', 1],
  ['PUT', 'status', 2],
  ['PATCH', 'secrets/status-', 1],
])(
  'a crash after %s of %s number %i loses no copy and leaves no Secret',
  async ([verb, what, nth]) => {
    const fleet = await withMany();
    await fleet.edit(specOf(range(MANY, 2)));
    let seen = 0;
    const failIfKilled = () => {
      if (seen >= nth) throw new Error('killed');
    };
    fleet.hub.onRequest = failIfKilled;
    fleet.hub.onAnswer = ({ method, path }) => {
      if (method === verb && path.includes(what)) seen++;
      failIfKilled();
    };
    await expect(fleet.pass()).rejects.toThrow('killed');

    fleet.hub.onRequest = fleet.hub.onAnswer = () => {};
    fleet.restartWorker();
    await fleet.deliver(specOf(range(MANY, 1)));
    expect(numbersOn(fleet.members.a)).toEqual(range(MANY, 1));
    expect(namesOf(fleet.secrets('inventory-'))).toEqual(packedIn(fleet.read()));
  },
);

test('a worker that tidies keeps the Secret that another has written and is about to name', async () => {
  const fleet = await withMany();
  const earlier = fleet.read();
  await fleet.edit(specOf(range(MANY, 1)));
  let namesThen;
  fleet.hub.onRequest = async ({ method }) => {
    if (method !== 'PUT' || namesThen) return;
    await distributionLifecycle.records.tidy(fleet.hub.client, earlier, earlier);
    namesThen = namesOf(fleet.secrets('inventory-'));
  };
  await fleet.pass();
  expect(namesThen).toEqual([...packedIn(earlier), ...packedIn(fleet.read())]);
});

test('a deletion removes every copy and every record', async () => {
  const fleet = await withMany();
  fleet.restartWorker();
  await fleet.remove();
  await fleet.pass();
  expect(numbersOn(fleet.members.a)).toEqual([]);
  expect(fleet.secrets()).toEqual([]);
  expect(fleet.read().metadata.finalizers).toEqual([]);
});

describe('a Secret of the inventory that is gone', () => {
  async function withLostSecret() {
    const fleet = await withMany();
    const [secret] = fleet.secrets('inventory-');
    fleet.loseSecret(secret);
    fleet.restartWorker();
    return { ...fleet, secret, putBack: () => fleet.hub.objects.set(keyOf(secret), secret) };
  }
  const keyOf = ({ metadata }) => `secrets/${metadata.namespace}/${metadata.name}`;

  test('is written again if the spec still names the same objects', async () => {
    const fleet = await withLostSecret();
    await fleet.pass();
    expect(fleet.read().status.phase).toBe('Ready');
    expect(fleet.secrets('inventory-')).toMatchObject([{ data: fleet.secret.data }]);
  });

  test('stalls an edit until it is back', async () => {
    const fleet = await withLostSecret();
    await fleet.deliver(specOf([0]));
    expect(fleet.read().status).toMatchObject({
      reason: 'InventoryLost',
      message: expect.stringContaining(fleet.secret.metadata.name),
    });
    await expect(fetchInventoryObjects(fleet.hub.client, fleet.read())).rejects.toThrow('is gone');

    fleet.putBack();
    await fleet.pass();
    expect(numbersOn(fleet.members.a)).toEqual([0]);
  });

  test('stalls a deletion, until a retry removes what the spec names', async () => {
    const fleet = await withLostSecret();
    await fleet.edit(specOf(range(MANY, 1)));
    await fleet.remove();
    await fleet.pass();
    expect(fleet.read().status.reason).toBe('InventoryLost');
    expect(fleet.read().metadata.finalizers).toHaveLength(1);

    await fleet.retry();
    await fleet.pass();
    expect(numbersOn(fleet.members.a)).toEqual([0]);
    expect(fleet.events('InventoryLost')).toContainEqual(
      expect.stringContaining('Going on without'),
    );
    expect(fleet.secrets()).toEqual([]);
  });

  test('is waited for after a restore', async () => {
    const fleet = await withLostSecret();
    await fleet.edit(specOf([0]));
    fleet.read().metadata.uid = 'restored';
    await fleet.pass();
    expect(fleet.read().status).toMatchObject({
      reason: 'AwaitingRestore',
      message: expect.stringContaining(fleet.secret.metadata.name),
    });
    fleet.putBack();
    await fleet.pass();
    expect(fleet.read().status.reason).not.toMatch(/AwaitingRestore|InventoryLost/);
    expect(await fetchInventoryObjects(fleet.hub.client, fleet.read())).toHaveLength(MANY);
  });

  test('is not replaced by one that lists other objects', async () => {
    const fleet = await withLostSecret();
    fleet.secret.data['record.json.gz'] = gzipSync('[]').toString('base64');
    fleet.putBack();
    await fleet.pass();
    expect(fleet.read().status.reason).toBe('DamagedRecord');
  });
});

test('a list of any length is cut into parts that fit into a Secret', () => {
  const parts = partsOf(range(8000).map(refOf));
  expect(parts.flatMap(({ refs }) => refs)).toHaveLength(8000);
  expect(Math.max(...parts.map(({ refs }) => storedBytesOf(refs)))).toBeLessThan(1024 * 1024);
});

test('an inventory does not grow without limit while a cluster is away', () => {
  const holdings = (numbers) => ({
    objects: numbers.map((number) => ({ ...refOf(0), name: String(number) })),
    clusters: ['a'],
  });
  expect(() => inventoryBefore(holdings([-1]), holdings(range(50_000)))).toThrow('50,000 objects');
});

test('old objects stay in the inventory while a cluster is unhealthy, because it may not have pruned them', () => {
  const stored = { objects: [refOf(0), refOf(1)], clusters: ['a', 'b'] };
  const results = { a: DELIVERED, b: { outcome: 'Unhealthy' } };
  expect(inventoryAfter(results, stored, () => [refOf(1)])).toEqual(stored);
});

describe('beside a very large spec', () => {
  const KIB = 1024;
  const withText = (kib, targets) => ({ resource: configMap(0, 'x'.repeat(kib * KIB)), targets });

  test('that leaves no room for a status, the object gets a short stall and no finalizer', async () => {
    const fleet = await oneDelivery();
    await fleet.deliver(withText(1530, to('a')));
    const { metadata, status } = fleet.read();
    expect(status.message).toMatch(/has 1,531 KiB .* 1,536 KiB for both; split it/);
    expect(storedBytesOf(status)).toBeLessThan(500);
    expect(metadata.finalizers).toBeUndefined();
    expect(fleet.secrets()).toEqual([]);
  });

  test('a short inventory leaves status too', async () => {
    const fleet = await oneDelivery();
    await fleet.deliver(specOf(range(20)));
    expect(fleet.read().status.inventory.objects).toHaveLength(20);
    await fleet.deliver(specOf(range(20), 'x'.repeat(60 * KIB)));
    expect(fleet.read().status.inventory).toMatchObject({ objects: [], packed: [{ count: 20 }] });
  });

  test('nothing is delivered to a fleet that status could not record', async () => {
    const fleet = await oneDelivery({ names: range(100).map((number) => `edge-${number}`) });
    await fleet.deliver(withText(1500, { all: true }));
    expect(fleet.read().status.message).toContain('for 100 clusters');
    expect(numbersOn(fleet.members['edge-0'])).toEqual([]);
  });

  test('the status of a thousand failing clusters still fits, with all that Slipway relies on', () => {
    const names = range(1000).map((number) => `edge-${number}.eu-west`);
    const object = {
      metadata: { namespace: 'team', name: 'web' },
      spec: withText(1200, to(...names)),
      status: { inventory: { objects: [], clusters: names } },
    };
    const refused = (name) => ({
      outcome: 'Refused',
      reason: 'ResourceRefused',
      message: name.repeat(60),
      copy: { applied: name, content: 'c'.repeat(20), isVerified: true },
    });
    const results = Object.fromEntries(names.map((name) => [name, refused(name)]));
    const status = distributionLifecycle.toStatus(object, { details: { results } }, 'now');
    expect(storedBytesOf({ ...object, status })).toBeLessThan(1536 * KIB - 4 * KIB);
    expect(status.copies).toHaveLength(1000);
  });
});

describe('the other owners in a namespace', () => {
  test('are read a few times, and not once for each object, when many objects change hands', async () => {
    const { hub, members, deliver, edit, read } = await memoryFleet(['a']);
    await deliver('team/old', specOf(range(MANY)));
    await edit('team/old', specOf([0]));
    let reads = 0;
    hub.onRequest = ({ path }) => void (reads += Number(path.endsWith('/distributions/old')));
    await deliver('team/new', specOf(range(MANY - 1, 1)));
    expect(read('team/new').status.phase).toBe('Ready');
    expect(numbersOn(members.a)).toEqual(range(MANY));
    expect(reads).toBeLessThan(10);
  });

  test('are not fetched again while they are large and unchanged', async () => {
    const { hub, edit } = await memoryFleet(['a']);
    await edit('team/large', specOf(range(MANY)));
    await edit('team/small', specOf([1000]));
    const specs = new SpecLists(hub.client);
    const [large] = await specs.fetchOwners('team');
    await edit('team/small', specOf([1001]));

    const whole = [];
    hub.onRequest = ({ path, accept }) => {
      if (!accept) whole.push(path.split('/team/')[1]);
    };
    const wants = await specs.fetchWants('team');
    expect(wants[0].owner).toBe(large);
    expect(wants.at(-1).refId).toContain(nameOf(1001));
    expect(whole.toSorted((a, b) => a.localeCompare(b))).toEqual([
      'applications',
      'distributions/small',
    ]);
  });
});
