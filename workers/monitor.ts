import { setTimeout as sleep } from 'node:timers/promises';
import { clusters, stateOf, type Cluster } from '../src/api/cluster.ts';
import { infrastructures } from '../src/api/infrastructure.ts';
import { messageOf, Stalled, Superseded } from '../src/domain/failures.ts';
import { placementLabels, SELF } from '../src/domain/infrastructure.ts';
import { sumResources } from '../src/domain/quantity.ts';
import { timestamp } from '../src/domain/status.ts';
import { truncate } from '../src/domain/text.ts';
import { isReady, nodes } from '../src/kube/builtin.ts';
import type { KubeClient } from '../src/kube/client.ts';
import { ignoring } from '../src/kube/errors.ts';
import { credentialsVersion, MemberClients } from '../src/kube/members.ts';
import { updateStatus } from '../src/kube/status.ts';
import type { Surroundings } from './startup.ts';

export interface MonitorOptions {
  probeIntervalMs: number;
  /** How long probes must fail before an Approved cluster becomes Offline. */
  offlineAfterMs: number;
}

type Status = NonNullable<Cluster['status']>;
type Inventory = Partial<Status>;

interface Probed {
  cluster: Cluster;
  stop: AbortController;
  failingSince?: number;
}

/** Probes each member on a loop of its own, so that a dead one delays no other. */
export class Monitor {
  readonly #probed = new Map<string, Probed>();
  readonly #surroundings: Surroundings;
  readonly #options: MonitorOptions;
  readonly #members: MemberClients;

  constructor(surroundings: Surroundings, options: MonitorOptions) {
    this.#surroundings = surroundings;
    this.#options = options;
    this.#members = new MemberClients(surroundings.hub);
  }

  /** Starts over when the credentials may have changed, so that a correction shows at once. */
  onChange(before: Cluster | undefined, after: Cluster | undefined): void {
    const name = (after ?? before)?.metadata.name ?? '';
    const current = this.#probed.get(name);
    const isWanted = after && stateOf(after) !== 'Rejected' && !after.metadata.deletionTimestamp;
    if (isWanted && current && credentialsVersion(current.cluster) === credentialsVersion(after)) {
      return;
    }
    current?.stop.abort();
    if (!isWanted) {
      this.#probed.delete(name);
      this.#members.forget(name);
      return;
    }
    const probed = {
      cluster: after,
      stop: new AbortController(),
      failingSince: current?.failingSince,
    };
    this.#probed.set(name, probed);
    void this.#loop(probed);
  }

  async #loop(probed: Probed): Promise<void> {
    const signal = AbortSignal.any([probed.stop.signal, this.#surroundings.signal]);
    while (!signal.aborted) {
      await this.#probe(probed, signal).catch((error: unknown) => {
        if (signal.aborted || error instanceof Superseded) return;
        this.#surroundings.log.warn(
          { cluster: probed.cluster.metadata.name, error: messageOf(error) },
          'could not record a probe',
        );
      });
      await sleep(this.#options.probeIntervalMs, undefined, { signal }).catch(() => undefined);
    }
  }

  async #probe(probed: Probed, signal: AbortSignal): Promise<void> {
    const startedAt = Date.now();
    const result = await this.#ask(probed.cluster, signal);
    signal.throwIfAborted();
    if (typeof result !== 'string') {
      probed.failingSince = undefined;
      return this.#record(probed.cluster, (status) => answered(status, result));
    }
    probed.failingSince ??= startedAt;
    const isOverdue = Date.now() - probed.failingSince >= this.#options.offlineAfterMs;
    return this.#record(probed.cluster, (status) => unanswered(status, result, isOverdue));
  }

  /** The inventory, or why there is none. It throws only if the hub is at fault. */
  async #ask(cluster: Cluster, signal: AbortSignal): Promise<Inventory | string> {
    const member = await this.#members.of(cluster).catch((error: unknown) => {
      if (error instanceof Stalled) return error.message;
      throw error;
    });
    if (typeof member === 'string') return member;
    const deadline = AbortSignal.any([signal, AbortSignal.timeout(this.#options.offlineAfterMs)]);
    return takeInventory(member.until(deadline)).catch(messageOf);
  }

  async #record({ metadata }: Cluster, change: (status: Status) => Status): Promise<void> {
    const { hub } = this.#surroundings;
    const read = async (): Promise<Cluster> => {
      const live = await hub.get(clusters, metadata);
      if (!live || live.metadata.uid !== metadata.uid) throw new Superseded();
      return live;
    };
    await updateStatus(hub, clusters, read, (live) =>
      change({ ...live.status, state: stateOf(live) }),
    );
  }
}

async function takeInventory(member: KubeClient): Promise<Inventory> {
  const [kubernetesVersion, machines, infrastructure] = await Promise.all([
    member.version(),
    // Credentials that may not list nodes still prove that the member is there.
    member.list(nodes).catch(ignoring(403)),
    member.get(infrastructures, SELF).catch(ignoring(403)),
  ]);
  const readyNodeCount = machines?.filter(isReady).length;
  return {
    kubernetesVersion,
    infrastructureLabels: placementLabels(infrastructure?.status),
    readyNodeCount,
    unhealthNodeCount: machines?.filter((node) => !isReady(node)).length,
    capacity: machines && sumResources(machines.map((node) => node.status?.capacity ?? {})),
    allocatable: machines && sumResources(machines.map((node) => node.status?.allocatable ?? {})),
  };
}

const answered = (status: Status, inventory: Inventory): Status => ({
  ...status,
  ...inventory,
  state: status.state === 'Offline' ? 'Approved' : status.state,
  lastKeepAliveTime: timestamp(new Date()),
  probeError: undefined,
});

/** One lost probe is no news, unless the member has never answered at all. */
function unanswered(status: Status, cause: string, isOverdue: boolean): Status {
  if (!isOverdue && status.lastKeepAliveTime) return status;
  const state = isOverdue && status.state === 'Approved' ? 'Offline' : status.state;
  // Each new text wakes the workflow, and a name with several addresses fails at a new one each time.
  const kindOf = (error = ''): string => error.replaceAll(/[\da-f]*[\d.:][\da-f.:]*/g, '');
  const probeError = truncate(cause, 500);
  return {
    ...status,
    state,
    probeError: kindOf(probeError) === kindOf(status.probeError) ? status.probeError : probeError,
  };
}
