// The real monitor, with a hub in memory, members that are this file's own servers, and a date that
// moves only when a test says so.
import { once } from 'node:events';
import { createServer } from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { createLogger } from '../../../src/common/log.ts';
import { eligibilityOf } from '../../../src/delivery/placement/eligibility.ts';
import { toPlacementCluster } from '../../../src/delivery/placement/placement-cluster.ts';
import { secretData } from '../../../src/kube/builtin.ts';
import { ApiError } from '../../../src/kube/errors.ts';
import { renderKubeconfig } from '../../../src/kube/stored-kubeconfig.ts';
import { MemberMonitor } from '../../../workers/monitors/member-monitor.ts';
import { loopbackIdentity } from '../../support/sandbox/gate.ts';

const TIMING = { probeIntervalMs: 2, offlineAfterMs: 45_000 };
const STEP_SECONDS = 15;
const WISHES = { regions: [], failover: { afterSeconds: 120 } };
const { ca, ...tls } = await loopbackIdentity();

afterEach(() => vi.useRealTimers());

async function startFleet(names, watcherCount) {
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
  const fleet = { down: new Set(), withoutSecret: new Set(), isHubDown: false, started: 0 };

  const server = createServer(tls, ({ url, headers }, response) => {
    const [, name, first] = url.split('/');
    const key = `${headers.authorization.replace('Bearer ', '')}/${name}`;
    if (first === 'version') count(key);
    const body = { gitVersion: 'v1.34.3', metadata: { uid: name }, items: [] };
    const isDown = fleet.down.has(name) || fleet.down.has(key);
    response.writeHead(isDown ? 503 : 200).end(JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  function store(cluster) {
    const { name, resourceVersion } = cluster.metadata;
    if (stored.get(name).metadata.resourceVersion !== resourceVersion) throw new ApiError(409, {});
    const metadata = { ...cluster.metadata, resourceVersion: resourceVersion + 1 };
    stored.set(name, { ...cluster, metadata });
    for (const { monitor } of watchers.values()) monitor.onChange(cluster, stored.get(name));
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
    const hub = {
      async get({ kind }, { name }) {
        if (fleet.isHubDown) throw new Error('the hub is down');
        return kind === 'Secret' ? secretFor(token, name) : stored.get(name);
      },
      replace: async (_kind, cluster) => store(cluster),
    };
    const monitor = new MemberMonitor(
      { hub, log: createLogger('silent'), signal: stop.signal },
      TIMING,
    );
    watchers.set(token, { monitor, stop });
    for (const cluster of stored.values()) monitor.onChange(undefined, cluster);
  };
  fleet.stopWatcher = (token) => {
    watchers.get(token).stop.abort();
    watchers.delete(token);
  };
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

  /** Until every watcher has begun, and recorded, a probe of every member. */
  async function settle() {
    const before = new Map(probes);
    const keys = [...watchers.keys()].flatMap((token) => names.map((name) => `${token}/${name}`));
    while (keys.some((key) => (probes.get(key) ?? 0) < (before.get(key) ?? 0) + 3)) await sleep(2);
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

test('a member that one watcher cannot reach, and the other can, stays Approved', async () => {
  const fleet = await startFleet(['a', 'b'], 2);
  fleet.down.add('watcher-1/a');
  expect(await fleet.pass(150)).toEqual([]);
  fleet.stopWatcher('watcher-2');
  await fleet.pass(0);
  expect(fleet.stateOf('a')).toBe('Approved');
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
