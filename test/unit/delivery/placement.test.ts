import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { divide, sum } from '../../../src/delivery/placement/division.ts';
import { runningIn, sharesIn } from '../../../src/delivery/placement/moves.ts';
import { toPlacementCluster } from '../../../src/delivery/placement/placement-cluster.ts';
import { PlacementPlanner } from '../../../src/delivery/placement/planner.ts';
import { replicasImposed } from '../../../src/delivery/placement/replicas.ts';
import { describeTaint } from '../../../src/kube/taints.ts';
import { roomFor } from '../../support/delivery/room.ts';
import { holdsFor } from '../../support/properties.ts';

const NOW = Date.parse('2026-01-01T00:00:00Z');
const NAMES = ['a', 'b', 'c', 'd', 'e', 'f'];
const deployment = (pod = {}) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { namespace: 'team' },
  spec: { template: { metadata: { labels: { app: 'web' } }, spec: pod } },
});
const member = (name, more) => ({
  name,
  region: 'east',
  cloudArea: 'public',
  state: 'Approved',
  isOpen: true,
  taints: [],
  ...more,
});

/** A member's `room` is what measuring it would find. */
function place(spec, members, before, { name = 'web', now = NOW, annotations, protection } = {}) {
  const application = {
    metadata: { namespace: 'team', name, annotations },
    spec: {
      regions: ['east', 'west'],
      cloudArea: 'public',
      environment: 'prod',
      template: deployment(),
      ...spec,
    },
    status: { placement: before, protection },
  };
  const measured = members.filter(({ room, state }) => room !== undefined && state === 'Approved');
  return new PlacementPlanner(application, members, now).decide(
    new Map(measured.map((each) => [each.name, each.room])),
  );
}
const sharesOf = (placed) => Object.fromEntries(sharesIn(placed.shares));
const moved = (before, after) =>
  sum(
    Object.entries(sharesOf(before)).map(([name, had]) =>
      Math.max(had - (sharesOf(after)[name] ?? 0), 0),
    ),
  );

const byWeight = { replicas: 'DivideByWeight' };
const placements = fc.record({
  spread: fc.constantFrom(undefined, 'One', 'OnePerRegion', 'All'),
  replicas: fc.constantFrom('Duplicate', 'DivideByWeight', 'DivideByCapacity'),
});
const taints = fc.array(
  fc.record({
    key: fc.constantFrom('gpu', 'repairs'),
    effect: fc.constantFrom('NoSchedule', 'PreferNoSchedule', 'NoExecute'),
  }),
  { maxLength: 2 },
);
const fleetsOf = (fields) =>
  fc
    .uniqueArray(fc.record({ name: fc.constantFrom(...NAMES), ...fields }), {
      minLength: 1,
      selector: ({ name }) => name,
    })
    .map((members) => members.map((each) => member(each.name, each)));
const troubledFleets = fleetsOf({
  region: fc.constantFrom('east', 'east', 'west', 'north'),
  state: fc.constantFrom('Approved', 'Approved', 'Approved', 'Offline', 'Pending'),
  taints: fc.oneof(fc.constant([]), taints),
  room: fc.nat(40),
});
const calmFleets = fleetsOf({
  region: fc.constantFrom('east', 'west'),
  room: fc.integer({ min: 200, max: 400 }),
});
const specs = fc.record({
  replicas: fc.nat(30),
  placement: placements,
  tolerations: fc.subarray([
    { key: 'gpu', operator: 'Exists' },
    { key: 'repairs', effect: 'NoSchedule' },
  ]),
  failover: fc.constantFrom(undefined, { afterSeconds: 0 }),
});

describe('whatever happens to the fleet and the spec', () => {
  const twice = (check) =>
    holdsFor(specs, troubledFleets, specs, troubledFleets, (firstSpec, firstFleet, spec, fleet) => {
      const before = place(firstSpec, firstFleet);
      check({ before: sharesOf(before), placed: place(spec, fleet, before), spec, fleet });
    });

  test('the replicas add up, unless status says what is wrong', () =>
    twice(({ placed, spec: { replicas, placement } }) => {
      if (placed.problem) return;
      const shares = Object.values(sharesOf(placed));
      if (placement.replicas === 'Duplicate') expect(new Set(shares)).toEqual(new Set([replicas]));
      else expect(sum(shares)).toBe(replicas);
    }));

  test('no cluster is newly chosen against a taint, its region, its state or its room', () =>
    twice(({ before, placed, spec, fleet }) => {
      for (const [name, replicas] of Object.entries(sharesOf(placed))) {
        const { taints: all, region, state, room } = fleet.find((each) => each.name === name);
        const isTolerated = ({ key, effect }) =>
          effect === 'PreferNoSchedule' ||
          spec.tolerations.some((each) => each.key === key && (each.effect ?? effect) === effect);
        const isFit =
          all.every(isTolerated) && state === 'Approved' && region !== 'north' && replicas <= room;
        const isSplit = spec.placement.replicas !== 'Duplicate' && spec.placement.spread !== 'One';
        if (!(name in before) || (isSplit && replicas > before[name])) {
          expect(isFit, name).toBe(true);
        }
      }
    }));

  test('a cluster that is no longer a candidate keeps nothing, if the rest fits elsewhere', () =>
    twice(({ placed, fleet }) => {
      const strays = fleet.filter(
        ({ name, region }) => region === 'north' && name in sharesOf(placed),
      );
      expect(placed.problem ? [] : strays).toEqual([]);
    }));
});

describe('a small change moves few replicas', () => {
  const divisions = fc.record({
    replicas: fc.integer({ min: 1, max: 100 }),
    placement: fc.record({ replicas: fc.constantFrom('DivideByWeight', 'DivideByCapacity') }),
  });

  test('deciding again moves none, even if free capacity has changed', () =>
    holdsFor(specs, calmFleets, (spec, fleet) => {
      const before = place(spec, fleet);
      const busier = fleet.map((each, index) => ({ ...each, room: 100 + index * 50 })).toReversed();
      expect(sharesOf(place(spec, busier, before))).toEqual(sharesOf(before));
    }));

  test('one replica more or less changes one cluster', () =>
    holdsFor(divisions, calmFleets, fc.constantFrom(1, -1), (spec, fleet, step) => {
      const before = place(spec, fleet);
      expect(moved(before, place({ ...spec, replicas: spec.replicas + step }, fleet, before))).toBe(
        step > 0 ? 0 : 1,
      );
    }));

  test('a new cluster takes no more than its own share, and a lost one moves only its own', () =>
    holdsFor(divisions, calmFleets, (spec, fleet) => {
      const before = place(spec, fleet);
      const grown = place(spec, [...fleet, member('new', { room: 300 })], before);
      expect(moved(before, grown)).toBe(sharesOf(grown).new ?? 0);
      const [lost, ...rest] = fleet;
      if (rest.length > 0) {
        expect(moved(before, place(spec, rest, before))).toBe(sharesOf(before)[lost.name] ?? 0);
      }
    }));
});

describe('division', () => {
  test('follows the weights, within the bounds', () =>
    holdsFor(
      fc.array(
        fc.record({
          weight: fc.integer({ min: 1, max: 1000 }),
          least: fc.nat(3),
          extra: fc.nat(500),
        }),
        { minLength: 1 },
      ),
      fc.nat(100),
      (given, percent) => {
        const recipients = given.map(({ weight, least, extra }, name) => ({
          name,
          weight,
          least,
          most: least + extra,
          current: 0,
        }));
        const total =
          sum(recipients.map(({ least }) => least)) +
          Math.floor((sum(given.map(({ extra }) => extra)) * percent) / 100);
        const shares = divide(total, recipients);
        expect(sum(shares.values())).toBe(total);
        for (const giver of recipients) {
          expect(shares.get(giver.name)).toSatisfy(
            (share) => share >= giver.least && share <= giver.most,
          );
          if (shares.get(giver.name) === giver.least) continue;
          // No replica would be better placed on another cluster that has room for it.
          const takers = recipients.filter(({ name, most }) => shares.get(name) < most);
          expect(
            takers.filter(
              ({ name, weight }) =>
                weight * (2 * shares.get(giver.name) - 1) >
                giver.weight * (2 * shares.get(name) + 1),
            ),
          ).toEqual([]);
        }
      },
    ));

  test('gives the odd replica of different Applications to different clusters', () => {
    const fleet = NAMES.slice(0, 3).map((name) => member(name));
    const favourites = Array.from(
      { length: 90 },
      (_, index) =>
        place({ replicas: 4, placement: byWeight }, fleet, undefined, { name: `app-${index}` })
          .shares[0].clusters[0],
    );
    for (const times of Map.groupBy(favourites, (name) => name).values()) {
      expect(times.length).toBeLessThan(45);
    }
  });
});

const offlineSince = (startedAt) => ({
  state: 'Offline',
  failoverClock: { startedAt, validUntil: '2027-01-01T00:00:00Z' },
});

describe('a problem on a cluster', () => {
  const calm = [member('a'), member('b')];
  const offline = [member('a', offlineSince(new Date(NOW - 60_000).toISOString())), member('b')];
  const spec = { replicas: 4, placement: byWeight };
  const before = place(spec, calm);

  test('a scale-up during an outage takes nothing from the silent cluster', () => {
    expect(sharesOf(place({ ...spec, replicas: 6 }, offline, before))).toEqual({ a: 2, b: 4 });
  });

  test.each(['b', 'c'])(
    'failover prefers %s to a protected cluster with nothing approved',
    (approved) => {
      const withFailover = { failover: {} };
      const evicting = member('a', { taints: [{ key: 'down', effect: 'NoExecute' }] });
      const protection = { standby: ['b', 'c'], inForce: [{ digest: 'x', clusters: [approved] }] };
      const placed = place(withFailover, [member('a')]);
      const after = place(withFailover, [evicting, member('b'), member('c')], placed, {
        protection,
      });
      expect(sharesOf(after)).toEqual({ [approved]: 1 });
    },
  );

  test('failover waits its time, and the old replicas stay until the new ones are healthy', () => {
    const failingOver = { ...spec, failover: { afterSeconds: 120 } };
    expect(place(failingOver, offline, before)).toMatchObject({
      shares: before.shares,
      reviewAt: '2026-01-01T00:01:00Z',
    });
    const after = place(failingOver, offline, before, { now: NOW + 60_000 });
    expect([sharesOf(after), after.arriving, Object.fromEntries(runningIn(after))]).toEqual([
      { b: 4 },
      ['b'],
      { a: 2, b: 4 },
    ]);
  });

  describe('in the middle of a move', () => {
    const evicting = member('a', { taints: [{ key: 'x', effect: 'NoExecute' }] });
    const withFailover = { failover: { afterSeconds: 3600 } };
    const moving = place(withFailover, [evicting, member('b')], place(withFailover, [member('a')]));
    test.each([
      ['goes offline', [{ ...offline[0], name: 'b' }]],
      ['is rejected', [member('b', { state: 'Rejected' })]],
      ['is unregistered', []],
    ])('the old replicas stay if their successor %s', (_, others) => {
      expect(moving.arriving).toEqual(['b']);
      expect(runningIn(place(withFailover, [evicting, ...others], moving)).get('a')).toBe(1);
    });
  });

  test('a tainted cluster gives nothing to a new one', () => {
    expect(
      sharesOf(
        place(
          spec,
          [member('a', { taints: [{ key: 'x', effect: 'NoSchedule' }] }), member('b'), member('c')],
          before,
        ),
      ),
    ).toEqual({ a: 2, b: 1, c: 1 });
  });

  test('one that is left out for lack of room is named, and measured again', () => {
    expect(
      place({ placement: { spread: 'All' } }, [member('a'), member('b', { room: 0 })]),
    ).toMatchObject({
      problem: undefined,
      refusals: [{ cluster: 'b', reason: 'NoRoom' }],
      reviewAt: '2026-01-01T00:02:00Z',
    });
  });

  test.each(['6', -1, 2.5, 1e18])("a template's replicas of %j are refused", (replicas) => {
    expect(() =>
      place({ placement: byWeight, template: { ...deployment(), spec: { replicas } } }, calm),
    ).toThrow('must be a whole number');
  });

  test('with nowhere to go, it stays', () => {
    const alone = place(
      { failover: { afterSeconds: 0 } },
      offline.slice(0, 1),
      place({}, calm.slice(0, 1)),
    );
    expect([sharesOf(alone), alone.problem]).toEqual([{ a: 1 }, 'No cluster can take over from a']);
  });

  test('PreferNoSchedule is used only when the others are full', () => {
    const fleet = [
      member('a', { room: 9, taints: [{ key: 'x', effect: 'PreferNoSchedule' }] }),
      member('b', { room: 4 }),
    ];
    expect([4, 6].map((replicas) => sharesOf(place({ ...spec, replicas }, fleet)))).toEqual([
      { b: 4 },
      { a: 2, b: 4 },
    ]);
    expect([4, 6].map((replicas) => sharesOf(place({ replicas }, fleet)))).toEqual([
      { b: 4 },
      { a: 6 },
    ]);
  });

  test("each refusal has its reason, and other teams' clusters are not named", () => {
    const { refusals } = place({}, [
      member('closed', { isOpen: false }),
      member('theirs', { isOpen: false, ownerNamespace: 'other' }),
      member('private', { cloudArea: 'private' }),
      member('dev', { labels: { 'slipway.dev/environment': 'dev' } }),
      member('tainted', { taints: [{ key: 'gpu', value: 'a100', effect: 'NoSchedule' }] }),
      member('full', { room: 0 }),
    ]);
    expect(refusals.map(({ cluster, reason }) => `${cluster} ${reason}`)).toEqual([
      'full NoRoom',
      'closed NotOpen',
      'private WrongCloudArea',
      'dev WrongEnvironment',
      'tainted Tainted',
    ]);
  });
});

describe('a workload with volume claims', () => {
  const claim = { persistentVolumeClaim: { claimName: 'data' } };
  const template = deployment({ volumes: [claim] });
  const fleet = [member('a'), member('b', { region: 'west' })];
  const east = { template, regions: ['east'] };
  const before = place(east, fleet);
  const stays = (isConflict) => ({ clusters: ['a'], isConflict });
  const moves = [
    ['an edit', { regions: ['west'] }, {}],
    ['a taint', { failover: {} }, { taints: [{ key: 'x', effect: 'NoExecute' }] }],
    ['a failover', { failover: { afterSeconds: 0 } }, offlineSince('2025-01-01T00:00:00Z')],
    ['a rejection', {}, { state: 'Rejected' }],
  ];

  test.each(moves)('stays through %s, unless it may move without its data', (_, spec, change) => {
    const members = [member('a', change), fleet[1]];
    const staying = place({ template, ...spec }, members, before);
    expect([sharesOf(staying), staying.staysWithData]).toEqual([{ a: 1 }, stays(true)]);
    const placement = { moveWithoutData: true };
    expect(sharesOf(place({ template, ...spec, placement }, members, staying))).toEqual({ b: 1 });
  });

  test('stays through a rebalance, and only new replicas go to a new cluster', () => {
    const divided = { template, replicas: 4, placement: byWeight };
    const alone = place(divided, fleet.slice(0, 1));
    const even = place(divided, fleet, alone, { annotations: { 'slipway.dev/rebalance': '1' } });
    expect([sharesOf(even), even.staysWithData]).toEqual([{ a: 4 }, stays(false)]);
    expect(sharesOf(place({ ...divided, replicas: 6 }, fleet, even))).toEqual({ a: 4, b: 2 });
  });

  test.each([
    [{ template: { ...template, spec: { volumeClaimTemplates: [{}] } } }, 'a'],
    [{ overrides: [{ clusters: { names: ['a'] }, patch: template }] }, 'a'],
    [{ template: { ...template, spec: { volumeClaimTemplates: [] } } }, 'b'],
    [
      { template: deployment({ volumes: [{ ephemeral: { volumeClaimTemplate: { spec: {} } } }] }) },
      'b',
    ],
  ])('is told by its manifest on that cluster: %j ends on %s', (spec, cluster) => {
    expect(sharesOf(place({ ...spec, regions: ['west'] }, fleet, before))).toEqual({
      [cluster]: 1,
    });
  });

  test('returns to its volumes when it is scaled down and up again', () => {
    const scaled = (replicas, members, from) =>
      place({ template, replicas, placement: byWeight }, members, from);
    for (const [home, other] of [fleet, fleet.toReversed()]) {
      const idle = scaled(0, fleet, scaled(2, [home]));
      expect(sharesOf(scaled(1, fleet, idle))).toEqual({ [home.name]: 1 });
      expect(sharesOf(scaled(3, fleet, scaled(1, fleet, idle)))).toEqual({
        [home.name]: 2,
        [other.name]: 1,
      });
    }
  });

  test('never leaves a cluster, nor gives its replicas to another, whatever happens', () =>
    holdsFor(
      specs,
      troubledFleets,
      specs,
      troubledFleets,
      (firstSpec, firstFleet, spec, members) => {
        const first = place({ ...firstSpec, template }, firstFleet);
        const placed = place({ ...spec, template }, members, first);
        const [had, has] = [sharesOf(first), sharesOf(placed)];
        const gains = Object.entries(has).some(([name, share]) => share > (had[name] ?? 0));
        const isSplit = spec.placement.replicas !== 'Duplicate' && spec.placement.spread !== 'One';
        for (const name of Object.keys(had)) {
          if (gains || members.some((each) => each.name === name)) expect(has).toHaveProperty(name);
          if (gains && isSplit) expect(has[name]).toBeGreaterThanOrEqual(had[name]);
        }
        if (isSplit && !placed.problem) expect(sum(Object.values(has))).toBe(spec.replicas);
      },
    ));
});

describe('a mistake moves nothing', () => {
  const fleet = [member('a'), member('b', { region: 'west' })];
  const everywhere = { spread: 'All' };
  const before = place({ placement: everywhere }, fleet);

  test.each([
    [{ regions: ['east', 'wset'], placement: everywhere }, 'wset in spec.regions'],
    [{ placement: { ...everywhere, clusters: { names: ['a', 'bb'] } } }, 'bb in spec.placement'],
  ])('%j', (spec, problem) => {
    expect(place(spec, fleet, before)).toMatchObject({
      shares: before.shares,
      problem: expect.stringContaining(problem),
    });
  });

  test('a cluster that is closed to the namespace keeps its replicas until a rebalance', () => {
    const closed = [member('a', { isOpen: false }), fleet[1]];
    const onA = place({}, fleet.slice(0, 1));
    expect(sharesOf(place({}, closed, onA))).toEqual({ a: 1 });
    const annotations = { 'slipway.dev/rebalance': '1' };
    expect(sharesOf(place({}, closed, onA, { annotations }))).toEqual({ b: 1 });
  });
});

describe('room', () => {
  const node = (name, spec, labels) => ({
    metadata: { name, labels },
    spec,
    status: { allocatable: { cpu: '4', memory: '8Gi', pods: '110' } },
  });
  const asking = (cpu, more) => ({ resources: { requests: { cpu } }, ...more });
  const running = (cpu, labels) => ({
    metadata: { namespace: 'team', labels },
    spec: { nodeName: 'n', containers: [asking(cpu)] },
  });
  const one = { containers: [asking('1')] };

  test.each([
    ['node by node', { containers: [asking('3')] }, [node('n'), node('m')], [], 2],
    ['less what others took', one, [node('n')], [running('2500m')], 1],
    ['with its own pods', one, [node('n')], [running('3', { app: 'web' })], 4],
    [
      'by the biggest init container',
      { ...one, initContainers: [asking('2'), asking('1')] },
      [node('n')],
      [],
      2,
    ],
    [
      'with sidecars and overhead',
      {
        ...one,
        initContainers: [asking('500m', { restartPolicy: 'Always' })],
        overhead: { cpu: '500m' },
      },
      [node('n')],
      [],
      2,
    ],
    [
      'without cordoned or tainted nodes',
      one,
      [
        node('n', { unschedulable: true }),
        node('m', { taints: [{ key: 'x', effect: 'NoSchedule' }] }),
      ],
      [],
      0,
    ],
    [
      'on the nodes that it selects',
      { ...one, nodeSelector: { disk: 'ssd' } },
      [node('n', {}, { disk: 'ssd' }), node('m')],
      [],
      4,
    ],
    [
      'as none where a resource is absent',
      { containers: [{ resources: { limits: { 'example.com/gpu': 1 } } }] },
      [node('n')],
      [],
      0,
    ],
  ])('is counted %s', (_, pod, nodes, pods, expected) =>
    expect(roomFor(deployment(pod), nodes, pods)).toBe(expected),
  );
});

describe('a NoExecute taint on the cluster of a running Application', () => {
  const taint = { key: 'repairs', effect: 'NoExecute', timeAdded: new Date(NOW).toISOString() };
  const fleet = [member('a', { taints: [taint] }), member('b')];
  const before = { shares: [{ replicas: 1, clusters: ['a'] }] };
  const toleration = { key: 'repairs', operator: 'Exists' };
  const forFourSeconds = { tolerations: [{ ...toleration, tolerationSeconds: 4 }] };
  const failover = { afterSeconds: 120 };

  test.each([
    ['leaves it there by default', {}, 0, 'a'],
    ['moves it if it has spec.failover', { failover }, 0, 'b'],
    ['leaves it there if it tolerates the taint', { failover, tolerations: [toleration] }, 0, 'a'],
    ['leaves it there within its tolerationSeconds', forFourSeconds, 3, 'a'],
    ['moves it after its tolerationSeconds', forFourSeconds, 4, 'b'],
  ])('%s', (_, spec, seconds, expected) => {
    const placed = place(spec, fleet, before, { now: NOW + seconds * 1000 });
    expect(sharesOf(placed)).toEqual({ [expected]: 1 });
  });

  test('schedules a review for when its tolerationSeconds end', () =>
    expect(place(forFourSeconds, fleet, before).reviewAt).toBe('2026-01-01T00:00:04Z'));

  test("without timeAdded counts from when the Cluster's workflow first saw it", () => {
    const { timeAdded, ...untimed } = taint;
    const status = { taintsSeen: { [describeTaint(untimed)]: timeAdded } };
    const cluster = { metadata: { name: 'a' }, spec: { taints: [untimed] }, status };
    expect(toPlacementCluster(cluster, 'team').taints).toEqual([taint]);
  });

  test('keeps new Applications off it', () => {
    const placement = {
      ...byWeight,
      spread: 'One',
      weights: [{ clusters: { names: ['a'] }, weight: 2 }],
    };
    expect(sharesOf(place({ placement }, fleet))).toEqual({ b: 1 });
  });
});

test.each([
  [undefined, undefined],
  [{ environment: 'prod' }, undefined],
  [{ environment: 'dev' }, 'is for environment dev'],
  [{ environment: 'dev', 'slipway.dev/environment': 'prod' }, undefined],
])('a prod Application on a Cluster with the labels %j is refused with: %s', (labels, message) =>
  expect(place({}, [member('a', { labels })]).refusals?.[0].message).toBe(message),
);

test('the basis of a placement is the one that earlier releases stored, so an upgrade re-plans nothing', () => {
  const fleet = [
    member('a'),
    member('b', { state: 'Offline' }),
    member('c', { taints: [{ key: 'gpu', effect: 'NoSchedule' }] }),
    member('d', { region: 'north' }),
  ];
  expect(place({}, fleet).basis).toBe('e2315d892c2d5e89c86c');
});

test('a template without replicas does not scale down the earlier one that a cluster still has', () => {
  const spec = { replicas: 4, template: { ...deployment(), kind: 'DaemonSet' } };
  const status = { placement: place(spec, [member('a')]) };
  const metadata = { namespace: 'team', name: 'web' };
  expect([...replicasImposed({ metadata, spec, status })]).toEqual([['a', 4]]);
});
