// Times the same ConfigMaps on their way to every member, directly or through Slipway.
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { distributions } from '../../src/api/distribution.ts';
import { waitFor } from '../../src/common/wait.ts';
import { configMaps, namespaces } from '../../src/kube/builtin.ts';
import { listWatch } from '../../src/kube/list-watch.ts';
import { handOverLabels } from '../../src/members/tenancy/namespaces.ts';
import { isSettled, LONG_TIMEOUT_MS } from './until.ts';

const WRITERS = 8;

export const configMap = (name, revision) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name },
  data: { revision, filler: 'x'.repeat(1024) },
});

export const distributionOf = (namespace, name, revision) => ({
  metadata: { namespace, name },
  spec: { resource: configMap(name, revision), targets: { all: true } },
});

export function stopwatchOn(folder, signal) {
  const hub = folder.client('hub').until(signal);
  const members = folder.info.members.map((name) => folder.client(name).until(signal));
  const arrivals = watchArrivals(members, signal);
  const ways = {
    direct: (namespace, name, revision) =>
      Promise.all(
        members.map((member) =>
          member.apply(configMaps, { ...configMap(name, revision), metadata: { namespace, name } }),
        ),
      ),
    slipway: (namespace, name, revision) =>
      hub.apply(distributions, distributionOf(namespace, name, revision)),
  };

  /** From the first write until a watch on every member has shown every object. */
  async function timed(way, namespace, names, revision, onWritten) {
    const startedAt = performance.now();
    const [finishedAt] = await Promise.all([
      arrivals.of(namespace, names, revision),
      pLimit(WRITERS)
        .map(names, (name) => ways[way](namespace, name, revision))
        .then(onWritten),
    ]);
    return finishedAt - startedAt;
  }

  /** Slipway's status writes come after the arrivals, and must not slow the next measurement. */
  const settled = (namespace) =>
    waitFor(async () => (await hub.list(distributions, { namespace })).every(isSettled), {
      timeoutMs: LONG_TIMEOUT_MS,
      intervalMs: 2000,
      signal,
      onTimeout: () => new Error('the Distributions did not settle'),
    });

  /** `onWritten` is called once all writes have been accepted, and `onArrived` once all copies are there. */
  async function bulk(way, label, count, { onWritten, onArrived } = {}) {
    const namespace = `${way}-${label}`;
    await Promise.all(
      [hub, ...members].map((cluster) =>
        cluster.create(namespaces, {
          metadata: { name: namespace, labels: handOverLabels(namespace) },
        }),
      ),
    );
    await sleep(1000);
    const ms = await timed(
      way,
      namespace,
      Array.from({ length: count }, (_, index) => `object-${index}`),
      '0',
      onWritten,
    );
    onArrived?.();
    await settled(namespace);
    return ms;
  }

  return { members, arrivals, timed, bulk };
}

function watchArrivals(members, signal) {
  const listeners = new Set();
  const onArrival = (key) => listeners.forEach((listener) => listener(key));
  for (const [index, member] of members.entries()) {
    listWatch(member, configMaps, {
      signal,
      onChange: (_before, after) =>
        after &&
        onArrival(
          `${index}/${after.metadata.namespace}/${after.metadata.name}/${after.data?.revision}`,
        ),
    });
  }
  return {
    of(namespace, names, revision, onMembers = [...members.keys()]) {
      const awaited = new Set(
        onMembers.flatMap((index) =>
          names.map((name) => `${index}/${namespace}/${name}/${revision}`),
        ),
      );
      const deadline = AbortSignal.any([signal, AbortSignal.timeout(LONG_TIMEOUT_MS)]);
      return new Promise((resolve, reject) => {
        deadline.addEventListener('abort', () =>
          reject(new Error(`${awaited.size} copies did not arrive`)),
        );
        listeners.add(function listener(key) {
          if (!awaited.delete(key) || awaited.size > 0) return;
          listeners.delete(listener);
          resolve(performance.now());
        });
      });
    },
  };
}
