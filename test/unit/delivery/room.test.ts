import { setImmediate as nextTurn } from 'node:timers/promises';
import { asyncLocalStorage } from '@temporalio/activity';
import { describe, expect, test } from 'vitest';
import { placementActivities } from '../../../activities/delivery/placement.ts';
import { RoomMeter } from '../../../activities/delivery/room-meter.ts';
import { applications } from '../../../src/api/application.ts';
import { applicationLifecycle } from '../../../src/delivery/lifecycles/application/lifecycle.ts';
import { RoomBackoff } from '../../../src/delivery/placement/room-backoff.ts';
import { RoomMeasure } from '../../../src/delivery/placement/room-measure.ts';
import { demandOf } from '../../../src/delivery/placement/room.ts';
import { observe } from '../../../src/runtime/observation.ts';
import { memoryFleet } from '../../support/delivery/memory-fleet.ts';
import { times } from '../../support/heavy-input.ts';

const containers = [{ name: 'main', image: 'web:1', resources: { requests: { cpu: '1' } } }];
const NODE = { metadata: { name: 'n' }, status: { allocatable: { cpu: '4', pods: '110' } } };

const workload = (app, namespace = 'team') => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { namespace },
  spec: { template: { metadata: { labels: { app } }, spec: { containers } } },
});
const podOf = (app, namespace = 'team') => ({
  metadata: { namespace, labels: { app } },
  spec: { nodeName: 'n', containers },
});

/** A member with one Node of 4 CPUs, and one Pod on each page. `asked` has the kind of each page that was fetched. */
function memberWith(pods = [], onPage = async () => {}) {
  const member = {
    asked: [],
    until: () => member,
    async *pages({ kind }) {
      for (const item of kind === 'Node' ? [NODE] : pods) {
        member.asked.push(kind);
        await onPage();
        yield { items: [item] };
      }
    },
  };
  return member;
}

async function roomOf(meter, member, app, { namespace = 'team', signal } = {}) {
  const demand = demandOf(workload(app, namespace));
  const asking = { namespace, signal: signal ?? new AbortController().signal };
  return (await meter.measure(member, demand, asking)).roomFor(demand);
}

describe('measuring room', () => {
  test('reads a member once for all who ask together, and gives each the room of its own pods', async () => {
    const member = memberWith([podOf('web'), podOf('web'), podOf('api', 'other')]);
    const meter = new RoomMeter();
    const rooms = await Promise.all(['web', 'api'].map((app) => roomOf(meter, member, app)));
    expect(rooms).toEqual([3, 1]);
    expect(member.asked).toEqual(['Node', 'Pod', 'Pod', 'Pod']);
  });

  test('makes one more reading for all who ask while a member is being read', async () => {
    const held = Promise.withResolvers();
    const member = memberWith([], () => held.promise);
    const meter = new RoomMeter();
    const all = [roomOf(meter, member, 'first')];
    for (const app of ['second', 'third']) {
      await nextTurn();
      all.push(roomOf(meter, member, app));
    }
    held.resolve();
    expect(await Promise.all(all)).toEqual([4, 4, 4]);
    expect(member.asked).toEqual(['Node', 'Node']);
  });

  test('reads ten members at once, and takes turns between namespaces', async () => {
    const begun = [];
    const member = (name) => memberWith([], () => new Promise((end) => begun.push({ name, end })));
    const meter = new RoomMeter();
    for (const name of times(30, String)) void roomOf(meter, member(name), 'web');
    void roomOf(meter, member('quiet'), 'web', { namespace: 'quiet' });
    await nextTurn();
    expect(begun).toHaveLength(10);
    for (const { end } of begun.slice(0, 2)) end();
    await nextTurn();
    expect(begun.slice(10).map(({ name }) => name)).toEqual(['10', 'quiet']);
  });

  test.for([
    ['goes on while one caller still waits', 1, ['Node', 'Pod', 'Pod']],
    ['stops once all callers are cancelled', 2, ['Node']],
  ])('%s', async ([, cancelled, asked]) => {
    const callers = times(2, () => new AbortController());
    const member = memberWith([podOf('x'), podOf('y')], async () => {
      for (const caller of callers.slice(0, cancelled)) caller.abort();
    });
    const meter = new RoomMeter();
    await Promise.allSettled(callers.map(({ signal }) => roomOf(meter, member, 'web', { signal })));
    expect(member.asked).toEqual(asked);
  });

  test('reads a member again after a reading has failed', async () => {
    const answers = [() => Promise.reject(new Error('down')), () => {}];
    const member = memberWith([], () => answers.shift()());
    const meter = new RoomMeter();
    await expect(roomOf(meter, member, 'web')).rejects.toThrow('down');
    expect(await roomOf(meter, member, 'web')).toBe(4);
  });

  test('reserves only the replicas that do not run yet', () => {
    const [web, api] = ['web', 'api'].map((app) => demandOf(workload(app)));
    const measure = new RoomMeasure([web, api]);
    measure.addNodes([NODE]);
    measure.addPods([podOf('web')]);
    measure.reserve(web, 3);
    expect([web, api].map((demand) => measure.roomFor(demand))).toEqual([4, 1]);
  });
});

test('two Applications that share a measure do not both get the same room', async () => {
  const { hub, dependencies, setCluster } = await memoryFleet([]);
  await setCluster('a', { region: 'east', cloudArea: 'public' });
  const member = memberWith();
  const connected = Promise.withResolvers();
  let connections = 0;
  function connect() {
    if (++connections === 2) connected.resolve(member);
    return connected.promise;
  }
  const { measureAndPlace } = placementActivities({ ...dependencies, members: { connect } });
  async function place(name) {
    const key = { namespace: 'team', name };
    const spec = { cloudArea: 'public', regions: ['east'], replicas: 3, template: workload(name) };
    const application = await hub.client.apply(applications, { metadata: key, spec });
    const seen = await observe(applicationLifecycle, application, hub.client);
    const context = { cancellationSignal: new AbortController().signal };
    return asyncLocalStorage.run(context, () =>
      measureAndPlace({ kind: 'Application', ...key, ...seen }),
    );
  }
  const placements = await Promise.all(['web', 'api'].map(place));
  expect(member.asked).toEqual(['Node']);
  expect(placements.flatMap(({ shares }) => shares)).toEqual([{ replicas: 3, clusters: ['a'] }]);
});

describe('while nothing fits, the pause before the next measure', () => {
  const refusals = [{ cluster: 'a', reason: 'NoRoom' }];
  const short = { basis: 'one', shares: [], problem: 'No cluster fits', refusals };

  function pausesAfter(placements) {
    const backoff = new RoomBackoff();
    let now = 0;
    return placements.map((placed) => {
      const pauseMs = backoff.nextMeasureAt(placed, now) - now;
      if (pauseMs < Infinity) now += pauseMs;
      return pauseMs / 1000;
    });
  }

  test('doubles up to five minutes', () => {
    expect(pausesAfter(times(8, () => short))).toEqual([15, 15, 30, 60, 120, 240, 300, 300]);
  });

  test.for([
    ['the basis has changed', { ...short, basis: 'two' }, 15],
    ['the workload has fitted', { basis: 'one', shares: [] }, Infinity],
  ])('is short again once %s', ([, placed, pause]) => {
    expect(pausesAfter([short, short, short, placed, short]).slice(3)).toEqual([pause, 15]);
  });
});
