import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { MAX_OBJECTS, renderObjects } from '../../../src/delivery/content/render.ts';
import { clusterConditions } from '../../../src/delivery/status/cluster-conditions.ts';
import { inventoryAfter, inventoryBefore } from '../../../src/delivery/status/inventory.ts';
import { summarizeDelivery } from '../../../src/delivery/status/summary.ts';
import { planDelivery } from '../../../src/delivery/sync/delivery-plan.ts';
import { DELIVERED, REMOVED } from '../../../src/delivery/sync/sync-result.ts';
import { holdsFor } from '../../support/properties.ts';

const PARENT = { namespace: 'team', name: 'parent' };
const object = (kind, more = {}) => ({ apiVersion: 'v1', kind, ...more });
const list = (...items) => object('List', { items });
const render = (resource) => renderObjects(resource, PARENT);

describe('rendering', () => {
  test("an object keeps its own name, or takes its parent's", () => {
    const rendered = render(
      list(
        object('ConfigMap'),
        object('ConfigMap', { metadata: { name: 'own', namespace: 'there' } }),
      ),
    );
    expect(rendered.map(({ metadata }) => metadata)).toMatchObject([
      PARENT,
      { name: 'own', namespace: 'there' },
    ]);
  });

  test('the kinds that others depend on come first', () => {
    const kinds = ['Namespace', 'ServiceAccount', 'Secret', 'Service', 'Pod', 'Widget'];
    expect(
      render(list(...kinds.toReversed().map((kind) => object(kind)))).map(({ kind }) => kind),
    ).toEqual(kinds);
  });

  test('the fields that a server filled in are left out', () => {
    const labels = { app: 'x', 'batch.kubernetes.io/controller-uid': '1', 'job-name': 'x' };
    const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': '{}' };
    const metadata = {
      uid: '1',
      resourceVersion: '2',
      ownerReferences: [{}],
      finalizers: ['x'],
      labels,
      annotations,
    };
    const exported = {
      apiVersion: 'batch/v1',
      kind: 'Job',
      metadata,
      spec: { selector: {}, template: { metadata: { labels } } },
      status: {},
    };
    expect(render(exported)).toEqual([
      {
        apiVersion: 'batch/v1',
        kind: 'Job',
        metadata: { ...PARENT, labels: { app: 'x' }, annotations: {} },
        spec: { template: { metadata: { labels: { app: 'x' } } } },
      },
    ]);
    expect(
      render(object('Service', { spec: { clusterIP: '10.0.0.1', clusterIPs: ['10.0.0.1'] } }))[0]
        .spec,
    ).toEqual({});
    expect(render(object('Service', { spec: { clusterIP: 'None' } }))[0].spec).toEqual({
      clusterIP: 'None',
    });
  });

  test.each([
    [list(object('Secret'), object('Secret')), 'items[1] repeats Secret team/parent'],
    [list({ kind: 'Secret' }), 'items[0].apiVersion is missing'],
    [{ apiVersion: '../apis/v1', kind: 'Role' }, 'apiVersion is missing or malformed'],
    [list('text'), 'items[0] is not an object'],
    [object('Secret', { metadata: { name: '..' } }), 'metadata.name is not a valid name'],
    [
      object('Secret', { stringData: { pin: 1234 } }),
      'stringData.pin is not text; put it in quotes',
    ],
    [object('Secret', { data: { pin: 'a b' } }), 'data.pin is not base64'],
    [list(...Array(MAX_OBJECTS + 1).fill({})), `the limit is ${MAX_OBJECTS}`],
  ])('refuses with "$1"', (resource, message) => expect(() => render(resource)).toThrow(message));
});

describe('planning', () => {
  const names = ['a', 'b', 'c', 'constructor'];
  const fleets = fc.uniqueArray(
    fc.record({
      name: fc.constantFrom(...names),
      state: fc.constantFrom('Approved', 'Pending', 'Rejected', 'Offline'),
      isOpen: fc.boolean(),
      ownerNamespace: fc.constantFrom(undefined, 'team', 'other'),
    }),
    { selector: ({ name }) => name },
  );
  const deliveries = fc.record({
    namespace: fc.constant('team'),
    isAdministrative: fc.boolean(),
    spec: fc.record({
      targets: fc.record({
        all: fc.boolean(),
        includedClusters: fc
          .subarray(names)
          .map((chosen) => ({ list: chosen.map((name) => ({ name })) })),
      }),
    }),
    objectsFor: fc
      .constantFrom(object('ConfigMap'), object('Secret'), {
        apiVersion: 'rbac.authorization.k8s.io/v1',
        kind: 'Role',
      })
      .map((resource) => () => render(resource)),
    holders: fc.subarray(names),
  });

  test('nothing is written to a cluster that is not Approved, or beyond the rights of the namespace', async () => {
    await holdsFor(deliveries, fleets, (delivery, fleet) => {
      for (const [name, step] of planDelivery(delivery, fleet)) {
        const member = fleet.find((each) => each.name === name);
        if (step.action !== 'none') expect(member.state).toBe('Approved');
        if (step.action !== 'deliver' || member.ownerNamespace === 'team') continue;
        const [{ kind }] = delivery.objectsFor(member);
        if (delivery.isAdministrative) {
          expect(kind === 'Secret' && member.ownerNamespace === 'other').toBe(false);
        } else expect([member.isOpen, kind === 'Role']).toEqual([true, false]);
      }
    });
  });

  test('a registered cluster that may hold copies is never forgotten without a removal', async () => {
    await holdsFor(deliveries, fleets, (delivery, fleet) => {
      const plan = planDelivery(delivery, fleet);
      const holders = fleet
        .filter(({ name }) => delivery.holders.includes(name))
        .map(({ name }) => plan.get(name));
      return holders.every(({ action, result }) => action === 'remove' || !result?.isClean);
    });
  });
});

describe('the status', () => {
  const ref = (name) => ({ apiVersion: 'v1', kind: 'ConfigMap', namespace: 'team', name });
  const offline = { outcome: 'Offline', reason: 'ClusterOffline', message: 'x'.repeat(900) };

  test('has an inventory that grows before a delivery, and keeps old objects until every cluster has pruned them', () => {
    const grown = inventoryBefore(
      { objects: [ref('new')], clusters: ['a'] },
      { objects: [ref('old')], clusters: ['a', 'b'] },
    );
    expect(grown).toEqual({ objects: [ref('old'), ref('new')], clusters: ['a', 'b'] });
    expect(inventoryBefore({ objects: [ref('new')], clusters: ['a'] }, grown)).toBeUndefined();
    expect(inventoryAfter({ a: DELIVERED, b: offline }, grown, () => [ref('new')])).toEqual(grown);
    expect(inventoryAfter({ a: DELIVERED, b: REMOVED }, grown, () => [ref('new')])).toEqual({
      objects: [ref('new')],
      clusters: ['a'],
    });
  });

  test('moves a transition time only when the condition changes', () => {
    const first = clusterConditions({ a: DELIVERED, b: DELIVERED }, {}, 'then');
    expect(clusterConditions({ a: DELIVERED, b: offline }, first, 'now')).toMatchObject({
      a: { lastTransitionTime: 'then' },
      b: { lastTransitionTime: 'now' },
    });
  });

  test('stays storable when a thousand clusters fail', () => {
    const results = Object.fromEntries(
      Array.from({ length: 1000 }, (_, index) => [`cluster-${index}`, offline]),
    );
    expect(
      JSON.stringify(clusterConditions(results, {}, '2026-01-01T00:00:00Z')).length,
    ).toBeLessThan(256 * 1024);
    expect(summarizeDelivery(results, 'team', 0).message).toContain('cluster-4 and 995 more');
  });
});
