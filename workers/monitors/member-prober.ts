import { setTimeout as sleep } from 'node:timers/promises';
import { recordedClusterIdentityOf } from '../../src/api/cluster-identity.ts';
import { REFRESH_ANNOTATION, stateOf, type Cluster } from '../../src/api/cluster.ts';
import { awaitsNewerCount } from '../../src/clusters/provisioned/pending-work.ts';
import { messageOf, Stalled, Superseded } from '../../src/common/failures.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import {
  credentialsVersionOf,
  type MemberClients,
} from '../../src/members/access/member-clients.ts';
import {
  lastAnswerOf,
  LONGEST_HEARTBEAT_MS,
  silentSinceOf,
} from '../../src/members/health/failover-clock.ts';
import {
  DIFFERENT_CLUSTER,
  type ObservedClusterIdentity,
} from '../../src/members/identity/cluster-identity.ts';
import { fetchFormerIdentity } from '../../src/members/identity/former-members.ts';
import type { ProcessContext } from '../process-context.ts';
import type { Contact } from './contact.ts';
import type { FleetIndex } from './fleet-index.ts';
import { MemberInventory, withJitter, type InventoryTiming } from './member-inventory.ts';
import { probeMember, statusAfterSuccess, statusAfterThrottling, THROTTLED } from './probe.ts';
import { Silence, type ProbeFailure } from './silence.ts';
import { unlessOnlyHeartbeat, writeClusterStatus, type StatusChange } from './status-writer.ts';
import type { Share } from './watcher-group.ts';

/** What the probers of all members share. */
export interface ProberScope extends Pick<ProcessContext, 'hub' | 'log' | 'signal'> {
  timing: InventoryTiming;
  fleet: FleetIndex;
  contact: Contact;
  share: Share;
  members: MemberClients;
}

interface ProbeAnswer {
  member: KubeClient;
  identity: ObservedClusterIdentity | typeof THROTTLED;
}

/** A probe is late after this part of `offlineAfterMs`. A blackout must show before its first member is Offline. */
const LATE_FRACTION = 1 / 6;

/** Probes one member on a loop of its own, so that a dead one delays no other. */
export class MemberProber {
  readonly #scope: ProberScope;
  readonly #name: string;
  readonly #inventory: MemberInventory;
  readonly #silence: Silence;
  readonly #heartbeatMs: number;
  /** As it was when its credentials last changed. */
  #cluster: Cluster;
  #loop = new AbortController();
  #isRefreshRequested = false;
  #isRenewingClock = false;

  constructor(cluster: Cluster, scope: ProberScope, delayMs: number) {
    this.#scope = scope;
    this.#name = cluster.metadata.name;
    this.#cluster = cluster;
    this.#silence = new Silence(scope);
    this.#heartbeatMs = withJitter(
      Math.min(scope.timing.inventoryIntervalMs, LONGEST_HEARTBEAT_MS),
    );
    this.#inventory = new MemberInventory(
      recordedClusterIdentityOf(cluster),
      scope.timing,
      (error) => this.#warn(error, 'could not take an inventory'),
    );
    scope.contact.unconfirmed.add(this.#name);
    void this.#run(delayMs);
  }

  /** Starts again when the credentials may have changed, so that a correction shows at once. */
  onChange(before: Cluster | undefined, after: Cluster): void {
    if (refreshRequestOf(before) !== refreshRequestOf(after)) {
      this.#isRefreshRequested = true;
      this.#inventory.expire();
    }
    if (credentialsVersionOf(this.#cluster) === credentialsVersionOf(after)) return;
    this.#loop.abort();
    this.#inventory.suspend();
    this.#loop = new AbortController();
    this.#cluster = after;
    void this.#run(0);
  }

  stop(): void {
    this.#loop.abort();
    this.#inventory.suspend();
    this.#scope.members.forget(this.#name);
    this.#scope.contact.unconfirmed.delete(this.#name);
  }

  /** Is not left to the probes, because one that gets no answer may take longer than a clock stays valid. */
  renewClock(): void {
    if (!this.#silence.isProven || this.#isRenewingClock) return;
    this.#isRenewingClock = true;
    void this.#write(this.#cluster, (live) =>
      this.#silence.withClock({ ...live.status, state: stateOf(live) }),
    )
      .catch((error: unknown) => this.#warn(error, 'could not renew a failover clock'))
      .finally(() => (this.#isRenewingClock = false));
  }

  async #run(delayMs: number): Promise<void> {
    const [cluster, { signal }] = [this.#cluster, this.#loop];
    const pause = (ms: number): Promise<void> =>
      sleep(ms, undefined, { signal }).catch(() => undefined);
    // New credentials may be allowed to list the nodes.
    if (cluster.status?.readyNodeCount === undefined) this.#inventory.expire();
    if (delayMs > 0) await pause(delayMs);
    while (!signal.aborted) {
      await this.#probeOnce(cluster, signal).catch((error: unknown) => {
        if (!signal.aborted) this.#warn(error, 'could not record a probe');
      });
      await pause(withJitter(this.#scope.timing.probeIntervalMs));
    }
  }

  async #probeOnce(cluster: Cluster, signal: AbortSignal): Promise<void> {
    const startedAt = Date.now();
    let lateReport: Promise<void> | undefined;
    const late = setTimeout(() => {
      if (signal.aborted) return;
      lateReport = this.#recordSilence(cluster, (live) => this.#silence.statusOf(live)).catch(
        (error: unknown) => this.#warn(error, 'could not record a probe'),
      );
    }, this.#scope.timing.offlineAfterMs * LATE_FRACTION);
    const result = await this.#sendProbe(cluster, signal).finally(() => clearTimeout(late));
    await lateReport;
    signal.throwIfAborted();
    if ('member' in result) return this.#recordAnswer(cluster, result, signal);
    this.#silence.noteFailure(startedAt, result);
    await this.#recordSilence(cluster, (live) => this.#silence.statusAfter(live, result));
  }

  /** Throws only if the hub is at fault. */
  async #sendProbe(cluster: Cluster, signal: AbortSignal): Promise<ProbeAnswer | ProbeFailure> {
    const { members, timing } = this.#scope;
    let member: KubeClient;
    try {
      member = await members.connect(cluster);
    } catch (error) {
      if (!(error instanceof Stalled)) throw error;
      return { cause: error.message, wasSent: false };
    }
    try {
      return { member, identity: await probeMember(member.until(signal), timing.offlineAfterMs) };
    } catch (error) {
      return { cause: messageOf(error), wasSent: true };
    }
  }

  async #recordSilence(cluster: Cluster, change: StatusChange): Promise<void> {
    const { contact, share } = this.#scope;
    contact.unconfirmed.add(this.#name);
    const status = await this.#write(cluster, (live) =>
      // Another watcher only seconds the owner's report. It may itself be the one that is cut off.
      share.owns(this.#name) || silentSinceOf(live.status) !== undefined
        ? change(live)
        : live.status,
    );
    if (status?.state !== 'Offline') return;
    this.#inventory.suspend();
    this.#inventory.expire();
  }

  async #recordAnswer(
    cluster: Cluster,
    { member, identity }: ProbeAnswer,
    signal: AbortSignal,
  ): Promise<void> {
    const { hub, fleet, contact } = this.#scope;
    this.#silence.noteAnswer();
    contact.unconfirmed.delete(this.#name);
    if (identity === THROTTLED) return this.#writeAnswer(cluster, statusAfterThrottling);
    const former = recordedClusterIdentityOf(cluster)
      ? undefined
      : await fetchFormerIdentity(hub, this.#name);
    signal.throwIfAborted();
    // The repair of a cluster that Slipway built starts from its count of Ready nodes.
    await this.#inventory.advance(member, identity, fleet.provisionedAs(this.#name) !== undefined);
    signal.throwIfAborted();
    await this.#inventory.record((inventory) =>
      this.#writeAnswer(cluster, (live) =>
        statusAfterSuccess(live, { identity, inventory }, fleet.resembling(live, identity), former),
      ),
    );
  }

  async #writeAnswer(cluster: Cluster, change: StatusChange): Promise<void> {
    const wasRequested = this.#isRefreshRequested;
    const status = await this.#write(cluster, (live) =>
      wasRequested || this.#isHeartbeatDue(live)
        ? change(live)
        : unlessOnlyHeartbeat(live.status, change(live)),
    );
    if (wasRequested) this.#isRefreshRequested = false;
    if (status?.identityConflict?.reason === DIFFERENT_CLUSTER) this.#silence.noteWrongCluster();
  }

  #isHeartbeatDue(cluster: Cluster): boolean {
    const { fleet, share } = this.#scope;
    const provisioned = fleet.provisionedAs(this.#name);
    return (
      Math.abs(Date.now() - (lastAnswerOf(cluster.status) ?? 0)) >= this.#heartbeatMs ||
      // The owner may be cut off, and learns only from heartbeats that the member is not.
      !share.owns(this.#name) ||
      (provisioned !== undefined && awaitsNewerCount(provisioned, cluster))
    );
  }

  #write(cluster: Cluster, change: StatusChange): Promise<Cluster['status']> {
    const { hub, fleet } = this.#scope;
    return writeClusterStatus(hub, cluster, fleet.clusters.get(this.#name), change);
  }

  #warn(error: unknown, message: string): void {
    const { log, signal } = this.#scope;
    if (signal.aborted || error instanceof Superseded) return;
    log.warn({ cluster: this.#name, error: messageOf(error) }, message);
  }
}

const refreshRequestOf = (cluster: Cluster | undefined): string | undefined =>
  cluster?.metadata.annotations?.[REFRESH_ANNOTATION];
