import { stateOf, type Cluster } from '../../src/api/cluster.ts';
import { timestamp } from '../../src/api/status.ts';
import {
  lastAnswerOf,
  nextFailoverClock,
  silentSinceOf,
  type ProbeTiming,
} from '../../src/members/health/failover-clock.ts';
import { DIFFERENT_CLUSTER } from '../../src/members/identity/cluster-identity.ts';
import type { Contact } from './contact.ts';
import type { FleetIndex } from './fleet-index.ts';
import { statusAfterFailure, type ClusterStatus } from './probe.ts';

export interface ProbeFailure {
  cause: string;
  /** False if the hub has no usable credentials. That says nothing about the member. */
  wasSent: boolean;
}

interface SilenceScope {
  timing: ProbeTiming;
  fleet: FleetIndex;
  contact: Contact;
}

/** This watcher's record of one member's probes, and the status that follows when they go unanswered. */
export class Silence {
  readonly #scope: SilenceScope;
  readonly #probingSince = Date.now();
  #answeredAt?: number;
  #failingSince?: number;
  /** When the latest probe began, if it was sent and failed. */
  #failedProbeAt?: number;
  /** When this watcher last lacked credentials that lead to the member. */
  #lackedCredentialsAt = Date.now();

  constructor(scope: SilenceScope) {
    this.#scope = scope;
  }

  /** Whether the latest probe was sent and failed. */
  get isProven(): boolean {
    return this.#failedProbeAt !== undefined;
  }

  noteAnswer(): void {
    this.#answeredAt = Date.now();
    this.#failingSince = undefined;
    this.#failedProbeAt = undefined;
  }

  noteWrongCluster(): void {
    this.#answeredAt = undefined;
    this.#lackedCredentialsAt = Date.now();
  }

  noteFailure(startedAt: number, { wasSent }: ProbeFailure): void {
    this.#failingSince ??= startedAt;
    this.#failedProbeAt = wasSent ? startedAt : undefined;
    if (!wasSent) this.#lackedCredentialsAt = Date.now();
  }

  /** Tells the other watchers that the member is silent. Most answers are not recorded, so it adds the last one. */
  statusOf(cluster: Cluster): ClusterStatus {
    const status = { ...cluster.status, state: stateOf(cluster) };
    if (silentSinceOf(status) !== undefined) return status;
    const recorded = lastAnswerOf(status);
    // A member that this watcher has never heard was another's until lately, and that one reported nothing.
    const answeredAt = this.#answeredAt ?? this.#probingSince - this.#scope.timing.probeIntervalMs;
    const silentSince = timestamp(new Date(Math.max(answeredAt, recorded ?? 0)));
    const isKnownAnswer = recorded !== undefined && this.#answeredAt !== undefined;
    return { ...status, silentSince, ...(isKnownAnswer && { lastKeepAliveTime: silentSince }) };
  }

  statusAfter(cluster: Cluster, { cause }: ProbeFailure): ClusterStatus {
    const { fleet, timing } = this.#scope;
    const status = this.statusOf(cluster);
    // Another watcher may have had an answer meanwhile.
    const failingSince = Math.max(this.#failingSince ?? Date.now(), lastAnswerOf(status) ?? 0);
    const isOverdue = Date.now() - failingSince >= timing.offlineAfterMs;
    return this.withClock(
      statusAfterFailure({ ...cluster, status }, cause, isOverdue, fleet.resembling(cluster)),
    );
  }

  withClock(status: ClusterStatus): ClusterStatus {
    const { contact, timing } = this.#scope;
    const failedProbeAt = this.#failedProbeAt;
    const isSilent =
      status.state === 'Offline' && status.identityConflict?.reason !== DIFFERENT_CLUSTER;
    if (!isSilent || failedProbeAt === undefined || !contact.check()) {
      return { ...status, failoverClock: undefined };
    }
    // Waiting for certainty costs no time, since a clock starts from the last answer.
    if (!status.failoverClock && contact.mayBeBlackout(silentSinceOf(status) ?? 0)) return status;
    const history = {
      lastAnswer: lastAnswerOf(status),
      probingSince: Math.max(contact.since, this.#lackedCredentialsAt),
      failedProbeAt,
    };
    const failoverClock = nextFailoverClock(status.failoverClock, history, Date.now(), timing);
    return { ...status, failoverClock };
  }
}
