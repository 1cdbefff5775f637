import { Gauge, Histogram, register } from 'prom-client';
import { lifecycles } from '../../activities/lifecycle-registry.ts';
import { isUnderway, STATES } from '../../src/api/status.ts';
import type { KubeObject, Resource } from '../../src/kube/objects.ts';
import type { Lifecycle, ManagedObject } from '../../src/runtime/lifecycle.ts';
import { lastReportOf } from '../../src/runtime/status.ts';
import type { Cache } from './cache.ts';

const lifecycleOf = (resource: Resource): Lifecycle | undefined =>
  Object.values(lifecycles).find(({ kind }) => kind === resource);

const settling = new Histogram({
  name: 'slipway_settle_seconds',
  help: 'From a change of an object until its workflow has no more to do, waits for approval included.',
  labelNames: ['kind', 'state'],
  buckets: [0.25, 1, 5, 30, 120, 600, 3600, 86_400],
});

const GAUGES = { objects: 'slipway_objects', lag: 'slipway_watch_lag_seconds' };

/** Prometheus metrics about the hub's objects, taken from the watcher's cache. */
export class FleetMetrics {
  /** By UID. */
  readonly #unsettledSince = new Map<string | undefined, number>();

  constructor(cache: Cache, served: readonly Resource[]) {
    const objects: Gauge = new Gauge({
      name: GAUGES.objects,
      help: 'Objects by state. Those that are Stalled need a person.',
      labelNames: ['kind', 'state'],
      collect() {
        for (const lifecycle of served.flatMap((resource) => lifecycleOf(resource) ?? [])) {
          const byState = Map.groupBy(
            cache.objects(lifecycle.kind).values(),
            (object) => lastReportOf(lifecycle, object)?.state,
          );
          for (const state of STATES) {
            objects.set({ kind: lifecycle.kind.kind, state }, byState.get(state)?.length ?? 0);
          }
        }
      },
    });
    const lag: Gauge = new Gauge({
      name: GAUGES.lag,
      help: "For how long the watcher's cache of a kind has been out of date.",
      labelNames: ['kind'],
      collect: () =>
        served.forEach((resource) =>
          lag.set({ kind: resource.kind }, cache.lagMs(resource) / 1000),
        ),
    });
  }

  /** A watcher that has stood down no longer knows the fleet. */
  close(): void {
    for (const name of Object.values(GAUGES)) register.removeSingleMetric(name);
  }

  onChange(
    resource: Resource,
    before: KubeObject | undefined,
    after: ManagedObject | undefined,
  ): void {
    const lifecycle = lifecycleOf(resource);
    if (!lifecycle || !after) {
      this.#unsettledSince.delete(before?.metadata.uid);
      return;
    }
    const { uid, generation } = after.metadata;
    const { state } = lastReportOf(lifecycle, after) ?? {};
    const since = this.#unsettledSince.get(uid);
    if (!state || isUnderway(state) || after.status?.observedGeneration !== generation) {
      this.#unsettledSince.set(uid, since ?? performance.now());
    } else if (since !== undefined) {
      this.#unsettledSince.delete(uid);
      settling.observe({ kind: resource.kind, state }, (performance.now() - since) / 1000);
    }
  }
}
