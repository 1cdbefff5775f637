import { clusters, type Cluster } from '../../src/api/cluster.ts';
import { digest } from '../../src/common/digest.ts';
import type { Lifecycle, ManagedObject } from '../../src/runtime/lifecycle.ts';
import { observe, type Observation } from '../../src/runtime/observation.ts';
import { hubAsHost, withFleetFrom, type ObjectReader } from '../../src/runtime/readers.ts';

interface Remembered {
  object: ManagedObject;
  seen?: Observation<unknown>;
  /** The Clusters that have changed since, by name, as they were before. A new one is undefined. */
  changed: Map<string, Cluster | undefined>;
}

/**
 * Observes Distributions and Applications, whose inputs come from the list of all Clusters, without
 * going through that list again for each resync and each change of one Cluster.
 *
 * It relies on one property of those inputs: what a Cluster contributes does not depend on the other
 * Clusters. A change that makes no difference in a fleet of one then makes none in the whole fleet.
 */
export class FleetObservations {
  readonly #fleet = new Map<string, Cluster>();
  /** By workflow id. */
  readonly #remembered = new Map<string, Remembered>();

  /** `cluster` is undefined once it is gone. Returns the workflow ids of the objects to check again. */
  onCluster(name: string, cluster: Cluster | undefined): Iterable<string> {
    const before = this.#fleet.get(name);
    if (cluster) this.#fleet.set(name, cluster);
    else this.#fleet.delete(name);
    for (const { changed } of this.#remembered.values()) {
      if (!changed.has(name)) changed.set(name, before);
    }
    return this.#remembered.keys();
  }

  /** Gives what `observe` would. */
  async observe(
    id: string,
    lifecycle: Lifecycle,
    object: ManagedObject,
    hub: ObjectReader,
  ): Promise<Observation<unknown>> {
    const last = this.#remembered.get(id);
    const current: Remembered = { object, changed: new Map() };
    this.#remembered.set(id, current);
    if (last?.seen && last.object === object && (await this.#stillHolds(last, lifecycle, hub))) {
      return (current.seen = last.seen);
    }
    let hasReadOthers = false;
    const others = notingReads(hub, () => (hasReadOthers = true));
    const reader = withFleetFrom(others, () => hub.list(clusters));
    const seen = await observe(lifecycle, object, reader);
    // An object that is being restored also waits for Secrets, whose changes are not followed here.
    if (!hasReadOthers && !seen.awaitingRestore) current.seen = seen;
    return seen;
  }

  forget(id: string): void {
    this.#remembered.delete(id);
  }

  async #stillHolds(
    { object, changed }: Remembered,
    lifecycle: Lifecycle,
    hub: ObjectReader,
  ): Promise<boolean> {
    async function inputsWithOnly(cluster: Cluster | undefined): Promise<string> {
      const reader = withFleetFrom(hub, () => Promise.resolve(cluster ? [cluster] : []));
      return digest(await lifecycle.readInputs(object, reader, hubAsHost(reader)));
    }
    for (const [name, before] of changed) {
      const after = this.#fleet.get(name);
      if ((await inputsWithOnly(before)) !== (await inputsWithOnly(after))) return false;
    }
    return true;
  }
}

const notingReads = (reader: ObjectReader, onRead: () => void): ObjectReader => ({
  get(resource, key) {
    onRead();
    return reader.get(resource, key);
  },
  list(resource, within) {
    onRead();
    return reader.list(resource, within);
  },
});
