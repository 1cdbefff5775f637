import { setTimeout as sleep } from 'node:timers/promises';
import { recordedClusterIdentityOf } from '../../src/api/cluster-identity.ts';
import { clusters, stateOf, type Cluster } from '../../src/api/cluster.ts';
import { messageOf, Stalled, Superseded } from '../../src/common/failures.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { updateStatus } from '../../src/kube/status.ts';
import { fetchStoredEndpoint } from '../../src/members/access/endpoints.ts';
import { credentialsVersionOf, MemberClients } from '../../src/members/access/member-clients.ts';
import {
  isBlackout,
  nextFailoverClock,
  silenceMs,
  type ProbeTiming,
} from '../../src/members/health/failover-clock.ts';
import {
  DIFFERENT_CLUSTER,
  type IdentifiedCluster,
} from '../../src/members/identity/cluster-identity.ts';
import { fetchFormerIdentity } from '../../src/members/identity/former-members.ts';
import type { ProcessContext } from '../process-context.ts';
import {
  identifiedClustersIn,
  probeMember,
  statusAfterFailure,
  statusAfterSuccess,
  type ClusterStatus,
  type ProbeResult,
} from './probe.ts';

export type MonitorOptions = ProbeTiming;

/** This process's record of one member's probes. It is kept when the credentials change. */
interface ProbeRecord {
  failingSince?: number;
  /** When the latest probe began, if it was sent and failed. */
  failedProbeAt?: number;
  /** When the hub last lacked credentials that lead to the member. */
  lackedCredentialsAt: number;
  isRenewingClock?: boolean;
}

interface ProbeLoop {
  cluster: Cluster;
  stop: AbortController;
  record: ProbeRecord;
}

interface ProbeFailure {
  cause: string;
  /** False if the hub has no usable credentials. That says nothing about the member. */
  wasSent: boolean;
}

const lastAnswerOf = (status: ClusterStatus | undefined): number | undefined =>
  status?.lastKeepAliveTime ? Date.parse(status.lastKeepAliveTime) : undefined;

/** Probes each member on a loop of its own, so that a dead one delays no other. */
export class MemberMonitor {
  readonly #fleet = new Map<string, Cluster>();
  readonly #loops = new Map<string, ProbeLoop>();
  readonly #context: Pick<ProcessContext, 'hub' | 'log' | 'signal'>;
  readonly #options: MonitorOptions;
  readonly #members: MemberClients;
  /** Since when this process has been running, with no blackout (see `isBlackout`). */
  #inContactSince = Date.now();
  #contactCheckedAt = Date.now();

  constructor(context: Pick<ProcessContext, 'hub' | 'log' | 'signal'>, options: MonitorOptions) {
    this.#context = context;
    this.#options = options;
    // Probes only read, and must reach a wrong cluster in order to report it.
    this.#members = new MemberClients(context.hub, fetchStoredEndpoint);
    void this.#repeat(context.signal, () => this.#renewClocks());
  }

  /** Restarts a member's loop when its credentials may have changed, so that a correction shows at once. */
  onChange(before: Cluster | undefined, after: Cluster | undefined): void {
    const name = (after ?? before)?.metadata.name;
    if (!name) return;
    if (after) this.#fleet.set(name, after);
    else this.#fleet.delete(name);
    const current = this.#loops.get(name);
    const isWanted = after && stateOf(after) !== 'Rejected' && !after.metadata.deletionTimestamp;
    if (
      isWanted &&
      current &&
      credentialsVersionOf(current.cluster) === credentialsVersionOf(after)
    ) {
      return;
    }
    current?.stop.abort();
    if (!isWanted) {
      this.#loops.delete(name);
      this.#members.forget(name);
      return;
    }
    const record = current?.record ?? { lackedCredentialsAt: Date.now() };
    const loop = { cluster: after, stop: new AbortController(), record };
    this.#loops.set(name, loop);
    const signal = AbortSignal.any([loop.stop.signal, this.#context.signal]);
    void this.#repeat(signal, () => this.#logFailure(loop, this.#probeOnce(loop, signal)));
  }

  async #repeat(signal: AbortSignal, work: () => Promise<void> | void): Promise<void> {
    while (!signal.aborted) {
      await work();
      await sleep(this.#options.probeIntervalMs, undefined, { signal }).catch(() => undefined);
    }
  }

  #logFailure({ cluster, stop }: ProbeLoop, work: Promise<unknown>): Promise<void> {
    const { log, signal } = this.#context;
    return work.then(
      () => undefined,
      (error: unknown) => {
        if (stop.signal.aborted || signal.aborted || error instanceof Superseded) return;
        const { name } = cluster.metadata;
        log.warn({ cluster: name, error: messageOf(error) }, 'could not record a probe');
      },
    );
  }

  async #probeOnce({ cluster, record }: ProbeLoop, signal: AbortSignal): Promise<void> {
    const startedAt = Date.now();
    const result = await this.#sendProbe(cluster, signal);
    signal.throwIfAborted();
    if ('cause' in result) {
      const failingSince = record.failingSince ?? startedAt;
      record.failingSince = failingSince;
      record.failedProbeAt = result.wasSent ? startedAt : undefined;
      if (!result.wasSent) record.lackedCredentialsAt = Date.now();
      await this.#writeStatus(cluster, (live) => {
        // Another watcher may have had an answer meanwhile.
        const silentSince = Math.max(failingSince, lastAnswerOf(live.status) ?? 0);
        const isOverdue = Date.now() - silentSince >= this.#options.offlineAfterMs;
        return this.#withClock(
          statusAfterFailure(live, result.cause, isOverdue, this.#identifiedClusters()),
          record,
        );
      });
      return;
    }
    record.failingSince = undefined;
    record.failedProbeAt = undefined;
    const former = recordedClusterIdentityOf(cluster)
      ? undefined
      : await fetchFormerIdentity(this.#context.hub, cluster.metadata.name);
    const status = await this.#writeStatus(cluster, (live) =>
      statusAfterSuccess(live, result, this.#identifiedClusters(), former),
    );
    if (status?.identityConflict?.reason === DIFFERENT_CLUSTER) {
      record.lackedCredentialsAt = Date.now();
    }
  }

  /** Throws only if the hub is at fault. */
  async #sendProbe(cluster: Cluster, signal: AbortSignal): Promise<ProbeResult | ProbeFailure> {
    let member: KubeClient;
    try {
      member = await this.#members.connect(cluster);
    } catch (error) {
      if (!(error instanceof Stalled)) throw error;
      return { cause: error.message, wasSent: false };
    }
    const deadline = AbortSignal.any([signal, AbortSignal.timeout(this.#options.offlineAfterMs)]);
    try {
      return await probeMember(member.until(deadline));
    } catch (error) {
      return { cause: messageOf(error), wasSent: true };
    }
  }

  /** Runs on a loop of its own, because a probe that gets no answer may take longer than a clock stays valid. */
  #renewClocks(): void {
    this.#checkContact();
    for (const [name, loop] of this.#loops) {
      const { cluster, record } = loop;
      const isOffline = this.#fleet.get(name)?.status?.state === 'Offline';
      if (!isOffline || record.failedProbeAt === undefined || record.isRenewingClock) continue;
      record.isRenewingClock = true;
      const renewal = this.#writeStatus(cluster, (live) =>
        this.#withClock({ ...live.status, state: stateOf(live) }, record),
      );
      void this.#logFailure(loop, renewal).finally(() => {
        record.isRenewingClock = false;
      });
    }
  }

  #withClock(
    status: ClusterStatus,
    { failedProbeAt, lackedCredentialsAt }: ProbeRecord,
  ): ClusterStatus {
    const isSilent =
      status.state === 'Offline' && status.identityConflict?.reason !== DIFFERENT_CLUSTER;
    if (!isSilent || failedProbeAt === undefined || !this.#checkContact()) {
      return { ...status, failoverClock: undefined };
    }
    const history = {
      lastAnswer: lastAnswerOf(status),
      probingSince: Math.max(this.#inContactSince, lackedCredentialsAt),
      failedProbeAt,
    };
    const failoverClock = nextFailoverClock(
      status.failoverClock,
      history,
      Date.now(),
      this.#options,
    );
    return { ...status, failoverClock };
  }

  /**
   * Returns false during a blackout. It reads the heartbeats on the hub, so that all watchers agree. An
   * outage of the hub's own API stops every heartbeat, and so counts as a blackout too.
   */
  #checkContact(): boolean {
    const now = Date.now();
    const gapMs = silenceMs(this.#options);
    const lastAnswers = [...this.#loops.keys()].flatMap((name) => {
      const status = this.#fleet.get(name)?.status;
      if (status?.state === 'Pending' || status?.identityConflict) return [];
      return lastAnswerOf(status) ?? [];
    });
    const isCutOff = isBlackout(lastAnswers, now, gapMs);
    const wasSuspended = now - this.#contactCheckedAt > gapMs;
    if (isCutOff || wasSuspended) this.#inContactSince = now;
    this.#contactCheckedAt = now;
    return !isCutOff;
  }

  #identifiedClusters(): IdentifiedCluster[] {
    return identifiedClustersIn(this.#fleet.values());
  }

  async #writeStatus(
    { metadata }: Cluster,
    change: (live: Cluster) => ClusterStatus,
  ): Promise<ClusterStatus | undefined> {
    const { hub } = this.#context;
    const read = async (): Promise<Cluster> => {
      const live = await hub.get(clusters, metadata);
      if (!live || live.metadata.uid !== metadata.uid) throw new Superseded();
      // The cluster that the old credentials reached must not be recorded under a new spec.id.
      if (live.metadata.generation !== metadata.generation) throw new Superseded();
      return live;
    };
    return (await updateStatus(hub, clusters, read, change)).after.status;
  }
}
