import { setImmediate as nextTurn } from 'node:timers/promises';
import * as fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { clusters } from '../../../src/api/cluster.ts';
import { distributions } from '../../../src/api/distribution.ts';
import { applicationLifecycle } from '../../../src/delivery/lifecycles/application/lifecycle.ts';
import { distributionLifecycle } from '../../../src/delivery/lifecycles/distribution/lifecycle.ts';
import { observe } from '../../../src/runtime/observation.ts';
import { WorkQueue } from '../../../workers/signals/work-queue.ts';
import { Cache } from '../../../workers/watcher/cache.ts';
import { FleetObservations } from '../../../workers/watcher/fleet-observations.ts';
import { InputDetector } from '../../../workers/watcher/input-detector.ts';
import { to } from '../../support/delivery/memory-fleet.ts';
import { times } from '../../support/heavy-input.ts';
import { WatchedServer } from '../../support/kube/watched-server.ts';
import { processContext } from './context.ts';

const cluster = (name, { state = 'Approved', labels, ...spec } = {}) => ({
  metadata: { name, labels },
  spec: { region: 'east', allowedNamespaces: ['*'], ...spec },
  status: { state, lastKeepAliveTime: '2026-01-01T00:00:00Z' },
});
const owner = (name, spec, status) => ({
  metadata: { namespace: 'team', name, finalizers: distributionLifecycle.finalizers },
  spec: { deletionTimeoutSeconds: 300, deploy: true, resource: {}, template: {}, ...spec },
  status,
});

test('a resync goes through the fleet for no Distribution, and a changed Cluster only for those that it concerns', async () => {
  const hub = new WatchedServer();
  const names = times(5, (index) => `c${index}`);
  for (const name of names) hub.put(clusters, cluster(name));
  for (const name of names) {
    const object = hub.put(distributions, owner(name, { targets: to(name) }));
    const { inputsDigest } = await observe(distributionLifecycle, object, hub);
    hub.put(distributions, { ...object, status: { observedInputs: inputsDigest } });
  }
  const wentThroughFleet = [];
  const lifecycle = {
    ...distributionLifecycle,
    async readInputs(object, reader, host) {
      if ((await reader.list(clusters)).length > 1) wentThroughFleet.push(object.metadata.name);
      return distributionLifecycle.readInputs(object, reader, host);
    },
  };
  const context = processContext(hub);
  const queue = new WorkQueue(context);
  const signaller = { wake: vi.fn() };
  const cache = new Cache(hub, {
    ...context,
    onChange: (resource, before, after) => detector.onChange(resource, after ?? before),
  });
  const detector = new InputDetector(context, { cache, lifecycles: [lifecycle], queue, signaller });
  await cache.watchAll([clusters, distributions]);
  queue.start();
  async function effectOf(action) {
    action();
    await nextTurn();
    await nextTurn();
    const woken = signaller.wake.mock.calls.splice(0).map(([{ name }]) => name);
    return { checked: wentThroughFleet.splice(0), woken };
  }

  expect(await effectOf(() => {})).toEqual({ checked: names, woken: [] });
  expect(await effectOf(() => detector.resync())).toEqual({ checked: [], woken: [] });
  for (const name of ['c2', 'c3']) {
    const goOffline = () => hub.put(clusters, cluster(name, { state: 'Offline' }));
    expect(await effectOf(goOffline)).toEqual({ checked: [name], woken: [name] });
  }
});

const fields = fc.record({
  state: fc.constantFrom('Pending', 'Approved', 'Offline'),
  region: fc.constantFrom('east', 'west'),
  allowedNamespaces: fc.constantFrom(['*'], []),
  requireApproval: fc.boolean(),
  labels: fc.constantFrom(undefined, { tier: 'gold' }),
});
const changes = fc.array(fc.tuple(fc.constantFrom('a', 'b', 'c'), fc.option(fields)), {
  maxLength: 3,
});
const HOLDS_B = { clusters: ['b'], inventory: { clusters: ['b'] } };

test.for([
  ['a Distribution to all', distributionLifecycle, { targets: { all: true } }],
  ['a Distribution to one', distributionLifecycle, { targets: to('a'), overrides: [] }],
  ['an Application', applicationLifecycle, { regions: ['east'] }],
])('whatever Clusters change, %s is observed as the worker observes it', ([, lifecycle, spec]) =>
  fc.assert(
    fc.asyncProperty(fc.array(changes), async (rounds) => {
      const object = owner('web', spec, HOLDS_B);
      const fleet = new Map();
      const hub = { list: async () => [...fleet.values()] };
      const observations = new FleetObservations();
      for (const round of rounds) {
        for (const [name, changed] of round) {
          if (changed) fleet.set(name, cluster(name, changed));
          else fleet.delete(name);
          observations.onCluster(name, fleet.get(name));
        }
        expect(await observations.observe('id', lifecycle, object, hub)).toEqual(
          await observe(lifecycle, object, hub),
        );
      }
    }),
  ),
);
