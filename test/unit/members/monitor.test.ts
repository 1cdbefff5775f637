// The real monitor, with a hub in memory, members that are this file's own servers, and a date that
// moves only when a test says so.
import { once } from 'node:events';
import { createServer } from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { REFRESH_ANNOTATION } from '../../../src/api/cluster.ts';
import { createLogger } from '../../../src/common/log.ts';
import { eligibilityOf } from '../../../src/delivery/placement/eligibility.ts';
import { toPlacementCluster } from '../../../src/delivery/placement/placement-cluster.ts';
import { secretData } from '../../../src/kube/builtin.ts';
import { ApiError } from '../../../src/kube/errors.ts';
import { renderKubeconfig } from '../../../src/kube/stored-kubeconfig.ts';
import { watcherOf } from '../../../src/members/health/watcher-leases.ts';
import { MemberMonitor } from '../../../workers/monitors/member-monitor.ts';
import { loopbackIdentity } from '../../support/sandbox/gate.ts';

const TIMING = { probeIntervalMs: 2, offlineAfterMs: 45_000, inventoryIntervalMs: 600_000 };
const STEP_SECONDS = 15;
const WISHES = { regions: [], failover: { afterSeconds: 120 } };
const { ca, ...tls } = await loopbackIdentity();

const node = (status) => ({
  metadata: { name: 'node', resourceVersion: status },
  status: { conditions: [{ type: 'Ready', status }] },
});

afterEach(() => vi.useRealTimers());

async function startFleet(names, watcherCount, timing = {}) {
  vi.setSystemTime(Date.parse('2026-01-01T00:00:00Z'));
  const stored = new Map(
    names.map((name) => [
      name,
      {
        metadata: { name, uid: name, generation: 1, resourceVersion: 0 },
        spec: { secretRef: { name, key: 'value' } },
        status: { state: 'Approved' },
      },
    ]),
  );
  const watchers = new Map();
  /** By `watcher/member`. */
  const probes = new Map();
  const count = (key) => probes.set(key, (probes.get(key) ?? 0) + 1);
  const fleet = {
    down: new Set(),
    /** By `member/last segment of the path`: what answers in place of a healthy server. */
    special: new Map(),
    withoutSecret: new Set(),
    isHubDown: false,
    /** The watchers that died, and whose Leases have yet to run out. */
    unnoticed: new Set(),
    started: 0,
    /** Every request but the probes. */
    requests: [],
  };

  const server = createServer(tls, ({ url, headers }, response) => {
    const { pathname, searchParams } = new URL(url, 'https://127.0.0.1');
    const [, name, ...path] = pathname.split('/');
    const key = `${headers.authorization.replace('Bearer ', '')}/${name}`;
    const target = `${name}/${searchParams.has('watch') ? 'watch' : path.at(-1)}`;
    if (path.at(-1) === 'kube-system') count(key);
    else fleet.requests.push(target);
    if (fleet.special.has(target)) return fleet.special.get(target)(response);
    const body = { gitVersion: 'v1.34.3', metadata: { uid: name }, items: [node('True')] };
    const isDown = fleet.down.has(name) || fleet.down.has(key);
    return response.writeHead(isDown ? 503 : 200).end(JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  function store(cluster) {
    const { name, resourceVersion } = cluster.metadata;
    if (stored.get(name).metadata.resourceVersion !== resourceVersion) throw new ApiError(409, {});
    const metadata = { ...cluster.metadata, resourceVersion: resourceVersion + 1 };
    const before = stored.get(name);
    stored.set(name, { ...cluster, metadata });
    for (const { monitor } of watchers.values()) monitor.onChange(before, stored.get(name));
    return stored.get(name);
  }

  function secretFor(token, name) {
    if (fleet.withoutSecret.has(name)) count(`${token}/${name}`);
    if (fleet.withoutSecret.has(name) || !stored.has(name)) return undefined;
    const endpoint = { server: `https://127.0.0.1:${server.address().port}/${name}`, ca };
    const value = renderKubeconfig(name, { ...endpoint, credentials: { token } });
    return { data: secretData({ value }) };
  }

  fleet.startWatcher = () => {
    const token = `watcher-${++fleet.started}`;
    const stop = new AbortController();
    const reach = (request) => {
      if (fleet.isHubDown) throw new Error('the hub is down');
      fleet.requests.push(request);
    };
    const hub = {
      async get({ kind }, { name }) {
        reach(`hub/get ${name}`);
        return kind === 'Secret' ? secretFor(token, name) : stored.get(name);
      },
      async replace(_kind, cluster) {
        reach(`hub/write ${cluster.metadata.name}`);
        return store(cluster);
      },
    };
    const share = {
      owns: (name) => fleet.ownerOf(name) === token,
      get hubSeenAt() {
        return fleet.isHubDown ? 0 : Date.now();
      },
    };
    const assigned = new Set();
    const monitor = new MemberMonitor(
      { hub, log: createLogger('silent'), signal: stop.signal },
      { ...TIMING, ...timing },
      share,
      (name, cluster) => (cluster ? assigned.add(name) : assigned.delete(name)),
    );
    watchers.set(token, { monitor, stop, assigned });
    for (const cluster of stored.values()) monitor.onChange(undefined, cluster);
    fleet.divide();
  };
  fleet.ownerOf = (name) => watcherOf(name, [...watchers.keys(), ...fleet.unnoticed]);
  fleet.watchersOf = (name) =>
    [...watchers.keys()].filter((token) => watchers.get(token).assigned.has(name));
  fleet.divide = () => watchers.forEach(({ monitor }) => monitor.reassign());
  fleet.stopWatcher = (token) => {
    watchers.get(token).stop.abort();
    watchers.delete(token);
    fleet.divide();
  };
  fleet.provision = (metadata, status) => {
    const provisioned = { metadata, status };
    watchers.forEach(({ monitor }) => monitor.onProvisionedCluster(undefined, provisioned));
  };
  fleet.annotate = (name, annotations) => {
    const cluster = stored.get(name);
    store({ ...cluster, metadata: { ...cluster.metadata, annotations } });
  };
  fleet.statusOf = (name) => stored.get(name).status;
  fleet.stopWatchers = () => [...watchers.keys()].forEach(fleet.stopWatcher);
  /** As the Cluster's workflow does when its Secret comes or goes. */
  fleet.touch = (name) => {
    const { status, ...cluster } = stored.get(name);
    store({ ...cluster, status: { ...status, observedInputs: String(Date.now()) } });
  };
  fleet.stateOf = (name) => stored.get(name).status.state;
  fleet.failingOver = () =>
    names.filter(
      (name) =>
        eligibilityOf(toPlacementCluster(stored.get(name), 'team'), WISHES, Date.now()).isEvicting,
    );

  /** Until every watcher has begun, and recorded, a probe of every member that it looks after. */
  async function settle() {
    const before = new Map(probes);
    const keys = () =>
      names.flatMap((name) => fleet.watchersOf(name).map((token) => `${token}/${name}`));
    while (keys().some((key) => (probes.get(key) ?? 0) < (before.get(key) ?? 0) + 3)) {
      await sleep(2);
    }
  }
  /** Returns the members that Applications would have left at any time meanwhile. */
  fleet.pass = async (seconds) => {
    const left = new Set();
    await settle();
    for (let passed = 0; passed < seconds; passed += STEP_SECONDS) {
      vi.setSystemTime(Date.now() + STEP_SECONDS * 1000);
      await settle();
      for (const name of fleet.failingOver()) left.add(name);
    }
    return [...left];
  };

  onTestFinished(() => {
    fleet.stopWatchers();
    server.closeAllConnections();
    server.close();
  });
  for (let index = 0; index < watcherCount; index++) fleet.startWatcher();
  await fleet.pass(0);
  return fleet;
}

/** Nothing fails over for 105 seconds, and these members do at 120. */
async function expectFailoverInTwoMinutes(fleet, names) {
  expect(await fleet.pass(105)).toEqual([]);
  expect(await fleet.pass(15)).toEqual(names);
}

test.each([
  [['a', 'b'], 1],
  [['a', 'b', 'c'], 2],
])('one dead member of %j fails over on time, with %i watchers', async (names, watchers) => {
  const fleet = await startFleet(names, watchers);
  fleet.down.add('a');
  await expectFailoverInTwoMinutes(fleet, ['a']);
});

test('members that die one by one each fail over on time', async () => {
  const fleet = await startFleet(['a', 'b', 'c'], 1);
  fleet.down.add('a');
  await fleet.pass(120);
  fleet.down.add('b');
  expect(await fleet.pass(105)).toEqual(['a']);
  expect(await fleet.pass(15)).toEqual(['a', 'b']);
});

test('no clock runs while most members are silent, and each starts when contact returns', async () => {
  const fleet = await startFleet(['a', 'b', 'c'], 2);
  fleet.down = new Set(['a', 'b', 'c']);
  expect(await fleet.pass(150)).toEqual([]);
  expect(fleet.stateOf('c')).toBe('Offline');
  fleet.down.delete('a');
  expect(await fleet.pass(150)).toEqual([]);
  fleet.down.delete('b');
  await expectFailoverInTwoMinutes(fleet, ['c']);
});

test("a clock that was running starts again after an outage of the hub's API", async () => {
  const fleet = await startFleet(['a', 'b', 'c'], 2);
  fleet.down.add('a');
  await fleet.pass(60);
  fleet.isHubDown = true;
  expect(await fleet.pass(150)).toEqual([]);
  fleet.isHubDown = false;
  await expectFailoverInTwoMinutes(fleet, ['a']);
});

test('nothing fails over while no watcher runs, and the clock starts again with the next watcher', async () => {
  const fleet = await startFleet(['a', 'b'], 1);
  fleet.down.add('a');
  await fleet.pass(60);
  fleet.stopWatchers();
  expect(await fleet.pass(600)).toEqual([]);
  fleet.startWatcher();
  await expectFailoverInTwoMinutes(fleet, ['a']);
});

test('a clock runs on when one watcher takes over from another', async () => {
  const fleet = await startFleet(['a', 'b'], 1);
  fleet.down.add('a');
  await fleet.pass(60);
  fleet.startWatcher();
  fleet.stopWatcher('watcher-1');
  expect(await fleet.pass(45)).toEqual([]);
  expect(await fleet.pass(15)).toEqual(['a']);
});

test('a member that its watcher cannot reach stays Approved, and the other watcher looks after it meanwhile', async () => {
  const fleet = await startFleet(['a', 'b'], 2);
  const owner = fleet.ownerOf('a');
  expect(fleet.watchersOf('a')).toEqual([owner]);
  fleet.down.add(`${owner}/a`);
  expect(await fleet.pass(150)).toEqual([]);
  expect(fleet.stateOf('a')).toBe('Approved');
  expect(fleet.watchersOf('a')).toHaveLength(2);
  fleet.down.clear();
  await fleet.pass(105);
  expect(fleet.watchersOf('a')).toEqual([owner]);
});

test('a take-over does not count the age of a heartbeat as silence', async () => {
  const fleet = await startFleet(['a', 'b'], 1);
  await fleet.pass(135);
  fleet.stopWatchers();
  fleet.down.add('a');
  fleet.startWatcher();
  await expectFailoverInTwoMinutes(fleet, ['a']);
});

test('no clock starts while the members of a dead watcher, which may be cut off too, have yet to be probed', async () => {
  const names = ['a', 'b', 'c', 'd', 'e'];
  const fleet = await startFleet(names, 2);
  const [few, many] = Object.values(Object.groupBy(names, fleet.ownerOf)).toSorted(
    (a, b) => a.length - b.length,
  );
  const dead = fleet.ownerOf(many[0]);
  fleet.unnoticed.add(dead);
  fleet.stopWatcher(dead);
  fleet.down = new Set(names);
  await fleet.pass(30);
  for (const name of many) fleet.special.set(`${name}/kube-system`, () => {});
  fleet.unnoticed.clear();
  fleet.divide();
  vi.setSystemTime(Date.now() + 15_000);
  await vi.waitUntil(() => few.every((name) => fleet.stateOf(name) === 'Offline'), { interval: 5 });
  expect(few.filter((name) => fleet.statusOf(name).failoverClock)).toEqual([]);
});

test("a member's clock waits for its credentials to be on the hub", async () => {
  const fleet = await startFleet(['a', 'b', 'c'], 1);
  fleet.withoutSecret.add('a');
  fleet.touch('a');
  expect(await fleet.pass(180)).toEqual([]);
  expect(fleet.stateOf('a')).toBe('Offline');
  fleet.down.add('a');
  fleet.withoutSecret.clear();
  await expectFailoverInTwoMinutes(fleet, ['a']);
});

test('a member that has never answered, as after a restore, has no clock', async () => {
  const fleet = await startFleet(['a', 'b', 'c'], 0);
  fleet.down.add('a');
  fleet.startWatcher();
  expect(await fleet.pass(180)).toEqual([]);
  expect(fleet.stateOf('a')).toBe('Offline');
});

test('a probe is one request to the member and none to the hub, until an inventory is due', async () => {
  const fleet = await startFleet(['a'], 1);
  fleet.requests = [];
  await fleet.pass(60);
  expect(fleet.requests).toEqual([]);
  vi.setSystemTime(Date.now() + TIMING.inventoryIntervalMs);
  await fleet.pass(0);
  expect(fleet.requests.map(String).toSorted()).toEqual([
    'a/cluster',
    'a/nodes',
    'a/version',
    'hub/write a',
  ]);
});

test('a heartbeat is recorded every ten minutes, however rare inventories are', async () => {
  const fleet = await startFleet(['a'], 1, { inventoryIntervalMs: 1e15 });
  vi.setSystemTime(Date.now() + 600_000);
  await fleet.pass(0);
  expect(fleet.statusOf('a').lastKeepAliveTime).toBe('2026-01-01T00:10:00Z');
});

test('an inventory and a heartbeat can be asked for', async () => {
  const fleet = await startFleet(['a'], 1);
  fleet.special.set('a/version', (response) => response.end('{"gitVersion":"v1.35.0"}'));
  await fleet.pass(15);
  fleet.annotate('a', { [REFRESH_ANNOTATION]: 'now' });
  await fleet.pass(0);
  expect(fleet.statusOf('a')).toMatchObject({
    kubernetesVersion: 'v1.35.0',
    lastKeepAliveTime: '2026-01-01T00:00:15Z',
  });
});

test.for([
  ['never lists its nodes', 'Approved', { nodes: () => {} }],
  ['fails to list its nodes', 'Approved', { nodes: 500 }],
  ['throttles its probes', 'Approved', { 'kube-system': 429 }],
  ['forbids reading kube-system', 'Approved', { 'kube-system': 403 }],
  ['is behind a gateway that forbids everything', 'Offline', { 'kube-system': 403, version: 403 }],
  [
    'has become another cluster',
    'Offline',
    { 'kube-system': (response) => response.end('{"metadata":{"uid":"other"}}') },
  ],
])('a member that %s is %s', async ([, state, answers]) => {
  const fleet = await startFleet(['a'], 1);
  for (const [path, answer] of Object.entries(answers)) {
    const refuse = (response) => response.writeHead(answer, { 'retry-after': '0' }).end();
    fleet.special.set(`a/${path}`, typeof answer === 'number' ? refuse : answer);
  }
  fleet.annotate('a', { [REFRESH_ANNOTATION]: 'now' });
  await fleet.pass(45);
  expect(fleet.statusOf('a')).toMatchObject({ state, readyNodeCount: 1 });
});

test('in a cluster that Slipway built, the next probe records a node that is no longer Ready', async () => {
  const fleet = await startFleet(['a.team'], 1);
  const built = { namespace: 'team', name: 'a' };
  const watch = Promise.withResolvers();
  fleet.special.set('a.team/watch', watch.resolve);
  fleet.provision(built, {});
  await fleet.pass(15);
  fleet.requests = [];
  (await watch.promise).write(`${JSON.stringify({ type: 'MODIFIED', object: node('False') })}\n`);
  await vi.waitUntil(() => fleet.statusOf('a.team').readyNodeCount === 0, { interval: 5 });
  expect(fleet.requests).not.toContain('a.team/nodes');

  // Only a count that is newer than the last health check wakes the cluster's workflow.
  fleet.provision(built, { readyNodes: 1, checkedAt: '2026-01-01T00:00:15Z' });
  await fleet.pass(30);
  expect(fleet.statusOf('a.team').lastKeepAliveTime).toBe('2026-01-01T00:00:30Z');
});

test('a second name for a member is found, whichever watchers probe the two', async () => {
  const fleet = await startFleet(['a', 'b', 'c'], 0);
  fleet.special.set('c/kube-system', (response) => response.end('{"metadata":{"uid":"a"}}'));
  fleet.startWatcher();
  fleet.startWatcher();
  await fleet.pass(15);
  const conflicts = ['a', 'b', 'c'].flatMap((name) => fleet.statusOf(name).identityConflict ?? []);
  expect(conflicts).toMatchObject([{ reason: 'SameCluster' }]);
});
