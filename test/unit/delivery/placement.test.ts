import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { divide, sum } from '../../../src/delivery/placement/division.ts';
import { runningIn, sharesIn } from '../../../src/delivery/placement/moves.ts';
import { PlacementPlanner } from '../../../src/delivery/placement/planner.ts';
import { roomFor } from '../../../src/delivery/placement/room.ts';
import { holdsFor } from '../../support/properties.ts';

const NOW = Date.parse('2026-01-01T00:00:00Z');
const NAMES = ['a', 'b', 'c', 'd', 'e', 'f'];
const deployment = (pod = {}) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { namespace: 'team' },
  spec: { template: { metadata: { labels: { app: 'web' } }, spec: pod } },
});
const site = (name, more) => ({
  name,
  region: 'east',
  cloudArea: 'public',
  state: 'Approved',
  isOpen: true,
  taints: [],
  ...more,
});

/** A site's `room` is what measuring it would find. */
function place(spec, sites, before, { name = 'web', now = NOW, annotations } = {}) {
  const application = {
    metadata: { namespace: 'team', name, annotations },
    spec: {
      regions: ['east', 'west'],
      cloudArea: 'public',
      environment: 'prod',
      template: deployment(),
      ...spec,
    },
    status: { placement: before },
  };
  const measured = sites.filter(({ room, state }) => room !== undefined && state === 'Approved');
  return new PlacementPlanner(application, sites, now).decide(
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
    .map((sites) => sites.map((each) => site(each.name, each)));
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
      const grown = place(spec, [...fleet, site('new', { room: 300 })], before);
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
        const claimants = given.map(({ weight, least, extra }, name) => ({
          name,
          weight,
          least,
          most: least + extra,
          current: 0,
        }));
        const total =
          sum(claimants.map(({ least }) => least)) +
          Math.floor((sum(given.map(({ extra }) => extra)) * percent) / 100);
        const shares = divide(total, claimants);
        expect(sum(shares.values())).toBe(total);
        for (const giver of claimants) {
          expect(shares.get(giver.name)).toSatisfy(
            (share) => share >= giver.least && share <= giver.most,
          );
          if (shares.get(giver.name) === giver.least) continue;
          // No replica would be better placed on another cluster that has room for it.
          const takers = claimants.filter(({ name, most }) => shares.get(name) < most);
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
    const fleet = NAMES.slice(0, 3).map((name) => site(name));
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

describe('trouble on a cluster', () => {
  const calm = [site('a'), site('b')];
  const offline = [site('a', offlineSince(new Date(NOW - 60_000).toISOString())), site('b')];
  const spec = { replicas: 4, placement: byWeight };
  const before = place(spec, calm);

  test('a scale-up during an outage takes nothing from the silent cluster', () => {
    expect(sharesOf(place({ ...spec, replicas: 6 }, offline, before))).toEqual({ a: 2, b: 4 });
  });

  test('failover waits its time, and the old replicas stand until the new ones do', () => {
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
    const evicting = site('a', { taints: [{ key: 'x', effect: 'NoExecute' }] });
    const wishes = { failover: { afterSeconds: 3600 } };
    const moving = place(wishes, [evicting, site('b')], place(wishes, [site('a')]));
    test.each([
      ['goes offline', [{ ...offline[0], name: 'b' }]],
      ['is rejected', [site('b', { state: 'Rejected' })]],
      ['is unregistered', []],
    ])('the old replicas stay if their successor %s', (_, others) => {
      expect(moving.arriving).toEqual(['b']);
      expect(runningIn(place(wishes, [evicting, ...others], moving)).get('a')).toBe(1);
    });
  });

  test('a tainted cluster gives nothing to a new one', () => {
    expect(
      sharesOf(
        place(
          spec,
          [site('a', { taints: [{ key: 'x', effect: 'NoSchedule' }] }), site('b'), site('c')],
          before,
        ),
      ),
    ).toEqual({ a: 2, b: 1, c: 1 });
  });

  test('one that is left out for want of room is named, and measured again', () => {
    expect(
      place({ placement: { spread: 'All' } }, [site('a'), site('b', { room: 0 })]),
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
      site('a', { room: 9, taints: [{ key: 'x', effect: 'PreferNoSchedule' }] }),
      site('b', { room: 4 }),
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
      site('closed', { isOpen: false }),
      site('theirs', { isOpen: false, ownerNamespace: 'other' }),
      site('private', { cloudArea: 'private' }),
      site('dev', { labels: { 'slipway.dev/environment': 'dev' } }),
      site('tainted', { taints: [{ key: 'gpu', value: 'a100', effect: 'NoSchedule' }] }),
      site('full', { room: 0 }),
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
  const fleet = [site('a'), site('b', { region: 'west' })];
  const east = { template, regions: ['east'] };
  const before = place(east, fleet);
  const stays = (isConflict) => ({ clusters: ['a'], isConflict });
  const moves = [
    ['an edit', { regions: ['west'] }, {}],
    ['a taint', { failover: {} }, { taints: [{ key: 'x', effect: 'NoExecute' }] }],
    ['a failover', { failover: { afterSeconds: 0 } }, offlineSince('2025-01-01T00:00:00Z')],
    ['a rejection', {}, { state: 'Rejected' }],
  ];

  test.each(moves)(
    'stays through %s, unless it may move without its data',
    (_, wishes, trouble) => {
      const sites = [site('a', trouble), fleet[1]];
      const staying = place({ template, ...wishes }, sites, before);
      expect([sharesOf(staying), staying.staysWithData]).toEqual([{ a: 1 }, stays(true)]);
      const placement = { moveWithoutData: true };
      expect(sharesOf(place({ template, ...wishes, placement }, sites, staying))).toEqual({ b: 1 });
    },
  );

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
    const scaled = (replicas, sites, from) =>
      place({ template, replicas, placement: byWeight }, sites, from);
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
    holdsFor(specs, troubledFleets, specs, troubledFleets, (firstSpec, firstFleet, spec, sites) => {
      const first = place({ ...firstSpec, template }, firstFleet);
      const placed = place({ ...spec, template }, sites, first);
      const [had, has] = [sharesOf(first), sharesOf(placed)];
      const gains = Object.entries(has).some(([name, share]) => share > (had[name] ?? 0));
      const isSplit = spec.placement.replicas !== 'Duplicate' && spec.placement.spread !== 'One';
      for (const name of Object.keys(had)) {
        if (gains || sites.some((each) => each.name === name)) expect(has).toHaveProperty(name);
        if (gains && isSplit) expect(has[name]).toBeGreaterThanOrEqual(had[name]);
      }
      if (isSplit && !placed.problem) expect(sum(Object.values(has))).toBe(spec.replicas);
    }));
});

describe('a mistake moves nothing', () => {
  const fleet = [site('a'), site('b', { region: 'west' })];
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
    const closed = [site('a', { isOpen: false }), fleet[1]];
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
