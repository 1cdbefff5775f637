import { setTimeout as sleep } from 'node:timers/promises';
import { identityOf } from '../../src/api/cluster-identity.ts';
import { clusters, stateOf, type Cluster } from '../../src/api/cluster.ts';
import { messageOf, Stalled, Superseded } from '../../src/common/failures.ts';
import { updateStatus } from '../../src/kube/status.ts';
import {
  credentialsVersion,
  MemberClients,
  storedEndpointOf,
} from '../../src/members/access/member-clients.ts';
import {
  clockAfter,
  isBlackout,
  silenceMs,
  type ProbeTiming,
} from '../../src/members/health/failover-clock.ts';
import { DIFFERENT_CLUSTER, type Named } from '../../src/members/identity/cluster-identity.ts';
import { fetchFormerIdentity } from '../../src/members/identity/former-members.ts';
import type { ProcessContext } from '../process-context.ts';
import { answered, namesAmong, probe, unanswered, type Answer, type Status } from './probe.ts';

export type MonitorOptions = ProbeTiming;

/** What this process has heard of one member. It outlasts a change of the credentials. */
interface Hearing {
  failingSince?: number;
  /** When the latest probe began, if it was sent and failed. */
  failedProbeAt?: number;
  /** When the hub last had no credentials that lead to the member. */
  deafAt: number;
  isRenewing?: boolean;
}

interface Probed {
  cluster: Cluster;
  stop: AbortController;
  hearing: Hearing;
}

interface Failure {
  cause: string;
  wasSent: boolean;
}

const lastAnswerOf = (status: Status | undefined): number | undefined =>
  status?.lastKeepAliveTime ? Date.parse(status.lastKeepAliveTime) : undefined;

/** Probes each member on a loop of its own, so that a dead one delays no other. */
export class Monitor {
  readonly #fleet = new Map<string, Cluster>();
  readonly #probed = new Map<string, Probed>();
  readonly #context: Pick<ProcessContext, 'hub' | 'log' | 'signal'>;
  readonly #options: MonitorOptions;
  readonly #members: MemberClients;
  /** Since when this process has run, and heard the fleet, without a break. */
  #inContactSince = Date.now();
  #contactCheckedAt = Date.now();

  constructor(context: Pick<ProcessContext, 'hub' | 'log' | 'signal'>, options: MonitorOptions) {
    this.#context = context;
    this.#options = options;
    // Probes only read, and must reach a wrong cluster in order to report it.
    this.#members = new MemberClients(context.hub, storedEndpointOf);
    void this.#repeat(context.signal, () => this.#renewClocks());
  }

  /** Starts over when the credentials may have changed, so that a correction shows at once. */
  onChange(before: Cluster | undefined, after: Cluster | undefined): void {
    const name = (after ?? before)?.metadata.name ?? '';
    if (after) this.#fleet.set(name, after);
    else this.#fleet.delete(name);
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
    const hearing = current?.hearing ?? { deafAt: Date.now() };
    const probed = { cluster: after, stop: new AbortController(), hearing };
    this.#probed.set(name, probed);
    const signal = AbortSignal.any([probed.stop.signal, this.#context.signal]);
    void this.#repeat(signal, () => this.#logged(probed, this.#probe(probed, signal)));
  }

  async #repeat(signal: AbortSignal, work: () => Promise<void> | void): Promise<void> {
    while (!signal.aborted) {
      await work();
      await sleep(this.#options.probeIntervalMs, undefined, { signal }).catch(() => undefined);
    }
  }

  #logged({ cluster, stop }: Probed, work: Promise<unknown>): Promise<void> {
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

  async #probe({ cluster, hearing }: Probed, signal: AbortSignal): Promise<void> {
    const startedAt = Date.now();
    const result = await this.#ask(cluster, signal);
    signal.throwIfAborted();
    if ('cause' in result) {
      const failingSince = (hearing.failingSince ??= startedAt);
      hearing.failedProbeAt = result.wasSent ? startedAt : undefined;
      if (!result.wasSent) hearing.deafAt = Date.now();
      await this.#record(cluster, (live) => {
        // Another watcher may have had an answer meanwhile.
        const silentSince = Math.max(failingSince, lastAnswerOf(live.status) ?? 0);
        const isOverdue = Date.now() - silentSince >= this.#options.offlineAfterMs;
        return this.#withClock(unanswered(live, result.cause, isOverdue, this.#names()), hearing);
      });
      return;
    }
    hearing.failingSince = hearing.failedProbeAt = undefined;
    const former = identityOf(cluster)
      ? undefined
      : await fetchFormerIdentity(this.#context.hub, cluster.metadata.name);
    const status = await this.#record(cluster, (live) =>
      answered(live, result, this.#names(), former),
    );
    if (status?.identityConflict?.reason === DIFFERENT_CLUSTER) hearing.deafAt = Date.now();
  }

  /** It throws only if the hub is at fault. */
  async #ask(cluster: Cluster, signal: AbortSignal): Promise<Answer | Failure> {
    const member = await this.#members.of(cluster).catch((error: unknown) => {
      if (error instanceof Stalled) return error.message;
      throw error;
    });
    if (typeof member === 'string') return { cause: member, wasSent: false };
    const deadline = AbortSignal.any([signal, AbortSignal.timeout(this.#options.offlineAfterMs)]);
    return probe(member.until(deadline)).catch((error: unknown) => ({
      cause: messageOf(error),
      wasSent: true,
    }));
  }

  /** Apart from the probes, since one that gets no answer may take longer than a clock stays valid. */
  #renewClocks(): void {
    this.#checkContact();
    for (const [name, probed] of this.#probed) {
      const { cluster, hearing } = probed;
      const isOffline = this.#fleet.get(name)?.status?.state === 'Offline';
      if (!isOffline || hearing.failedProbeAt === undefined || hearing.isRenewing) continue;
      hearing.isRenewing = true;
      const renewal = this.#record(cluster, (live) =>
        this.#withClock({ ...live.status, state: stateOf(live) }, hearing),
      );
      void this.#logged(probed, renewal).finally(() => (hearing.isRenewing = false));
    }
  }

  #withClock(status: Status, { failedProbeAt, deafAt }: Hearing): Status {
    const isSilent =
      status.state === 'Offline' && status.identityConflict?.reason !== DIFFERENT_CLUSTER;
    if (!isSilent || failedProbeAt === undefined || !this.#checkContact()) {
      return { ...status, failoverClock: undefined };
    }
    const evidence = {
      lastAnswer: lastAnswerOf(status),
      listeningSince: Math.max(this.#inContactSince, deafAt),
      failedProbeAt,
    };
    const failoverClock = clockAfter(status.failoverClock, evidence, Date.now(), this.#options);
    return { ...status, failoverClock };
  }

  /**
   * False during a blackout. It goes by the heartbeats on the hub, so that all watchers agree, and
   * so that an outage of the hub's own API, which stops them all, counts as one.
   */
  #checkContact(): boolean {
    const now = Date.now();
    const gapMs = silenceMs(this.#options);
    const lastAnswers = [...this.#probed.keys()].flatMap((name) => {
      const status = this.#fleet.get(name)?.status;
      const counts = status?.state !== 'Pending' && !status?.identityConflict;
      return (counts ? lastAnswerOf(status) : undefined) ?? [];
    });
    const isCutOff = isBlackout(lastAnswers, now, gapMs);
    const wasSuspended = now - this.#contactCheckedAt > gapMs;
    if (isCutOff || wasSuspended) this.#inContactSince = now;
    this.#contactCheckedAt = now;
    return !isCutOff;
  }

  #names(): Named[] {
    return namesAmong(this.#fleet.values());
  }

  async #record(
    { metadata }: Cluster,
    change: (live: Cluster) => Status,
  ): Promise<Status | undefined> {
    const { hub } = this.#context;
    const read = async (): Promise<Cluster> => {
      const live = await hub.get(clusters, metadata);
      if (!live || live.metadata.uid !== metadata.uid) throw new Superseded();
      // What the old credentials reached must not be taken for the cluster that a new spec.id means.
      if (live.metadata.generation !== metadata.generation) throw new Superseded();
      return live;
    };
    return (await updateStatus(hub, clusters, read, change)).after.status;
  }
}
