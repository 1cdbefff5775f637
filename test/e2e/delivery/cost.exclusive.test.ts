// What a change costs, as the members' own API servers count it. These tests run in order.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { configMaps, deployments, services } from '../../../src/kube/builtin.ts';
import { createDistribution, removeDeliveries, web } from '../../support/delivery/deliveries.ts';
import { configMap, listOf, to } from '../../support/delivery/distributions.ts';
import { eventually, members, untilRun } from '../../support/sandbox/sandbox.ts';

const ONE = 'member-1';
const TWO = 'member-2';
const READY = { phase: 'Ready' };
const SERVICE = { apiVersion: 'v1', kind: 'Service', spec: { ports: [{ port: 80 }] } };
const SECRET = { apiVersion: 'v1', kind: 'Secret', stringData: { word: 'x' } };

const list = (value) =>
  listOf(
    web('web:1', { env: [{ name: 'A', value: '1' }], ports: [{ containerPort: 80 }] }),
    SERVICE,
    SECRET,
    ...Array.from({ length: 497 }, (_, index) =>
      configMap({ value: index === 0 ? value : 'a' }, { name: `c${index}` }),
    ),
  );

/** Controllers read these kinds from their caches, and only Slipway applies them. */
const COUNTED =
  /^apiserver_request_total\{.*resource="(?:configmaps|secrets|services|deployments)".*subresource="",verb="(APPLY|GET|LIST)".*\} (\d+)$/gm;

async function fetchCounts(name) {
  const counts = { writes: 0, reads: 0 };
  for (const [line, verb, count] of (await members[name].text('/metrics')).matchAll(COUNTED)) {
    // The API server itself reads the Service "kubernetes" every few seconds.
    if (verb === 'GET' && line.includes('resource="services"')) continue;
    counts[verb === 'APPLY' ? 'writes' : 'reads'] += Number(count);
  }
  return counts;
}

let delivery;

/** The requests that each of the two members gets from the start of `work` until the run has ended. */
async function costOf(work) {
  const before = await Promise.all([ONE, TWO].map(fetchCounts));
  await work();
  await delivery.until(READY);
  await untilRun(delivery.workflowId, 'COMPLETED');
  const after = await Promise.all([ONE, TWO].map(fetchCounts));
  return after.map(({ writes, reads }, index) => ({
    writes: writes - before[index].writes,
    reads: reads - before[index].reads,
  }));
}

const repaired = (name, resource, key, check) =>
  eventually(async () => check(await members[name].get(resource, key)));

beforeAll(async () => {
  delivery = await createDistribution({ resource: list('a'), targets: to(ONE) });
  await delivery.until(READY);
  // Once a deletion has been repaired, the copy monitor has listed every kind.
  await members[ONE].delete(services, delivery.key);
  await repaired(ONE, services, delivery.key, (live) => expect(live).toBeDefined());
  await untilRun(delivery.workflowId, 'COMPLETED');
});
afterAll(removeDeliveries);

test('a new target costs the other member nothing', async () => {
  const [one] = await costOf(() => delivery.edit({ targets: to(ONE, TWO) }));
  expect(one).toEqual({ writes: 0, reads: 0 });
});

test('a drifted object is written alone, on its member alone', async () => {
  const [one, two] = await costOf(async () => {
    const { spec } = web('theirs:1');
    await members[TWO].patch(deployments, delivery.key, { spec });
    await repaired(TWO, deployments, delivery.key, (live) =>
      expect(live.spec.template.spec.containers[0].image).toBe('web:1'),
    );
  });
  expect(one).toEqual({ writes: 0, reads: 0 });
  // The Deployment's controller may get in between, and then the write is repeated.
  expect(two.writes).toBeLessThanOrEqual(10);
});

test('one edit in a List of 500 is one write on each member, and at most one read of an object', async () => {
  for (const { writes, reads } of await costOf(() => delivery.edit({ resource: list('b') }))) {
    expect(writes).toBe(1);
    expect(reads).toBeLessThanOrEqual(1);
  }
  const key = { ...delivery.key, name: 'c0' };
  expect((await members[TWO].get(configMaps, key)).data).toEqual({ value: 'b' });
});
