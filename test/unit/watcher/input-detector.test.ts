import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { distributions } from '../../../src/api/distribution.ts';
import { configMaps } from '../../../src/kube/builtin.ts';
import { observe } from '../../../src/runtime/observation.ts';
import { statusWithReport } from '../../../src/runtime/status.ts';
import { Signaller } from '../../../workers/signals/signaller.ts';
import { WorkQueue } from '../../../workers/signals/work-queue.ts';
import { Cache } from '../../../workers/watcher/cache.ts';
import { InputDetector } from '../../../workers/watcher/input-detector.ts';
import { WatchedServer } from '../../support/kube/watched-server.ts';
import { eventually, processContext } from './context.ts';

const WEB = { namespace: 'team', name: 'web' };

/** A watcher for a kind whose inputs are the names of the ConfigMaps in its namespace. */
async function startWatcher({ findPendingWork, state = 'Ready' } = {}) {
  const lifecycle = {
    kind: distributions,
    finalizers: [],
    readInputs: async ({ metadata: { namespace } }, reader) =>
      (await reader.list(configMaps, { namespace })).map(({ metadata }) => metadata.name),
    findPendingWork,
    toStatus: () => ({}),
  };
  const hub = new WatchedServer();
  const context = processContext(hub);
  const runs = { wake: vi.fn(), wakeIfRunning: vi.fn(), hasOpenRun: vi.fn(async () => false) };
  const queue = new WorkQueue(context);
  const cache = new Cache(hub, {
    ...context,
    onChange: (resource, before, after) => detector.onChange(resource, after ?? before),
  });
  const signaller = new Signaller(queue, runs);
  const detector = new InputDetector(context, { cache, lifecycles: [lifecycle], queue, signaller });

  /** Does what the workflow does: reads the hub live, and records what it read. */
  async function report() {
    const object = await hub.get(distributions, WEB);
    const { inputsDigest } = await observe(lifecycle, object, hub);
    const precondition = { kind: 'Distribution', ...WEB, inputsDigest };
    const said = { state, reason: state, message: state };
    hub.put(distributions, {
      ...object,
      status: statusWithReport(lifecycle, object, said, precondition),
    });
  }

  /** The signals since the last call. Nothing here does I/O, so one turn lets every check finish. */
  async function takeSignals() {
    await nextTurn();
    return runs.wake.mock.calls.splice(0).map(([{ name }, members]) => members ?? name);
  }

  const addConfigMap = (name, namespace = 'team') =>
    hub.put(configMaps, { metadata: { namespace, name } });

  hub.put(distributions, { metadata: { ...WEB, generation: 1 } });
  await report();
  await cache.watchAll([distributions, configMaps]);
  queue.start();
  return { hub, runs, detector, report, takeSignals, addConfigMap };
}

test('a watcher that starts wakes no object that has settled', async () => {
  const { detector, takeSignals } = await startWatcher();
  detector.resync();
  expect(await takeSignals()).toEqual([]);
});

test('a change of the inputs is signalled once, and the report on it is not', async () => {
  const { hub, report, takeSignals, addConfigMap } = await startWatcher();
  await takeSignals();
  addConfigMap('a');
  expect(await takeSignals()).toEqual(['web']);
  hub.put(distributions, await hub.get(distributions, WEB));
  expect(await takeSignals()).toEqual([]);
  await report();
  expect(await takeSignals()).toEqual([]);
});

test('a change of an object that is no input wakes nothing', async () => {
  const { takeSignals, addConfigMap } = await startWatcher();
  addConfigMap('a', 'other-team');
  expect(await takeSignals()).toEqual([]);
});

test('objects that arrive out of the order of their names give the digest that the worker gets', async () => {
  const { detector, report, takeSignals, addConfigMap } = await startWatcher();
  for (const name of ['c', 'a', 'b']) addConfigMap(name);
  expect(await takeSignals()).toEqual(['web']);
  await report();
  await nextTurn();
  detector.resync();
  expect(await takeSignals()).toEqual([]);
});

test.for([
  [false, ['web']],
  [true, []],
])('a resync restarts work in progress unless it has an open run (open: %s)', async (row) => {
  const [isOpen, signals] = row;
  const { runs, detector, takeSignals } = await startWatcher({ state: 'Progressing' });
  runs.hasOpenRun.mockResolvedValue(isOpen);
  expect(await takeSignals()).toEqual([]);
  detector.resync();
  expect(await takeSignals()).toEqual(signals);
});

test('the run of an object that is gone is woken, and none is started', async () => {
  const { hub, runs, takeSignals } = await startWatcher();
  hub.remove(distributions, WEB);
  expect(await takeSignals()).toEqual([]);
  expect(runs.wakeIfRunning).toHaveBeenCalledTimes(1);
});

test('drift is signalled only when it is seen twice', async () => {
  const drifts = ['passing', 'lasting', 'lasting'];
  const { runs, takeSignals } = await startWatcher({ findPendingWork: async () => drifts.shift() });
  await eventually(() => expect(runs.wake).toHaveBeenCalled());
  expect(drifts).toEqual([]);
  expect(await takeSignals()).toEqual([['web']]);
});
