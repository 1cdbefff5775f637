import { stateOf, type Cluster } from '../../src/api/cluster.ts';
import type { ProvisionedCluster } from '../../src/api/provisioned-cluster.ts';
import { fetchStoredEndpoint } from '../../src/members/access/endpoints.ts';
import { MemberClients } from '../../src/members/access/member-clients.ts';
import { silentSinceOf } from '../../src/members/health/failover-clock.ts';
import type { ProcessContext } from '../process-context.ts';
import { Contact } from './contact.ts';
import { FleetIndex } from './fleet-index.ts';
import type { InventoryTiming } from './member-inventory.ts';
import { MemberProber, type ProberScope } from './member-prober.ts';
import type { Share } from './watcher-group.ts';

export type MonitorOptions = InventoryTiming;

/** Is told of each change of a Cluster. `cluster` is undefined unless this watcher looks after it. */
export type OnAssignment = (name: string, cluster: Cluster | undefined) => void;

/** The first probes of a large fleet are spread out, since each must read a Secret and open a connection. */
const SPREAD_MS_PER_MEMBER = 10;

/**
 * Decides which members this watcher looks after, and has each of them probed. Those are its own
 * share, and every member that another watcher reports silent, since that watcher may be the one at fault.
 */
export class MemberMonitor {
  readonly #probers = new Map<string, MemberProber>();
  /** The members that are silent or lately were, and until when that makes them every watcher's concern. */
  readonly #doubtedUntil = new Map<string, number>();
  readonly #scope: ProberScope;
  readonly #onAssignment: OnAssignment;

  constructor(
    { hub, log, signal }: Pick<ProcessContext, 'hub' | 'log' | 'signal'>,
    timing: MonitorOptions,
    share: Share,
    onAssignment: OnAssignment,
  ) {
    // Probes only read, and must reach a wrong cluster in order to report it.
    const members = new MemberClients(hub, fetchStoredEndpoint);
    const contact = new Contact(share, timing);
    this.#scope = { hub, log, signal, timing, share, members, contact, fleet: new FleetIndex() };
    this.#onAssignment = onAssignment;
    const rounds = setInterval(() => this.#reviewDoubted(), timing.probeIntervalMs).unref();
    signal.addEventListener('abort', () => {
      clearInterval(rounds);
      this.reassign();
    });
  }

  onChange(before: Cluster | undefined, after: Cluster | undefined): void {
    const name = (after ?? before)?.metadata.name;
    if (!name) return;
    const { fleet, contact, timing } = this.#scope;
    fleet.update(name, after);
    contact.update(name, ifProbed(after));
    if (silentSinceOf(ifProbed(after)?.status) !== undefined) {
      this.#doubtedUntil.set(name, Infinity);
    } else if (this.#doubtedUntil.get(name) === Infinity) {
      // An owner that is cut off reports the member again within this time, so it stays watched throughout.
      this.#doubtedUntil.set(name, Date.now() + 2 * timing.offlineAfterMs);
    }
    if (after) this.#probers.get(name)?.onChange(before, after);
    this.#assign(name);
  }

  onProvisionedCluster(
    before: ProvisionedCluster | undefined,
    after: ProvisionedCluster | undefined,
  ): void {
    this.#scope.fleet.updateProvisioned(before, after);
  }

  /** To be called when this watcher's share has changed. */
  reassign(): void {
    for (const name of this.#scope.fleet.clusters.keys()) this.#assign(name);
  }

  #assign(name: string): void {
    const { fleet, share, signal } = this.#scope;
    const isOurs = !signal.aborted && (this.#doubtedUntil.has(name) || share.owns(name));
    const cluster = isOurs ? fleet.clusters.get(name) : undefined;
    const probed = ifProbed(cluster);
    if (!probed) {
      this.#probers.get(name)?.stop();
      this.#probers.delete(name);
    } else if (!this.#probers.has(name)) {
      this.#probers.set(name, new MemberProber(probed, this.#scope, this.#firstDelayOf(probed)));
    }
    this.#onAssignment(name, cluster);
  }

  #firstDelayOf({ metadata, status }: Cluster): number {
    const { fleet, timing } = this.#scope;
    if (!status?.lastKeepAliveTime || this.#doubtedUntil.has(metadata.name)) return 0;
    const spreadMs = fleet.clusters.size * SPREAD_MS_PER_MEMBER;
    return Math.random() * Math.min(spreadMs, timing.probeIntervalMs);
  }

  #reviewDoubted(): void {
    const { fleet, contact } = this.#scope;
    contact.check();
    for (const [name, until] of this.#doubtedUntil) {
      if (until <= Date.now()) {
        this.#doubtedUntil.delete(name);
        this.#assign(name);
      } else if (fleet.clusters.get(name)?.status?.state === 'Offline') {
        this.#probers.get(name)?.renewClock();
      }
    }
  }
}

const ifProbed = (cluster: Cluster | undefined): Cluster | undefined =>
  cluster && stateOf(cluster) !== 'Rejected' && !cluster.metadata.deletionTimestamp
    ? cluster
    : undefined;
