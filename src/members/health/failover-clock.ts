// Applications fail over from a member that has been Offline for long enough. The failover clock measures
// that time, and runs only while the hub can be sure that the fault is the member's and not its own.
import type { Cluster } from '../../api/cluster.ts';
import { timestamp } from '../../api/status.ts';

export type FailoverClock = NonNullable<NonNullable<Cluster['status']>['failoverClock']>;

export interface ProbeTiming {
  probeIntervalMs: number;
  /** How long probes must fail before an Approved cluster becomes Offline. */
  offlineAfterMs: number;
}

/** A member that answers has a heartbeat recorded at least this often, whatever the watcher's options. */
export const LONGEST_HEARTBEAT_MS = 10 * 60_000;

export const lastAnswerOf = (status: Cluster['status']): number | undefined =>
  status?.lastKeepAliveTime ? Date.parse(status.lastKeepAliveTime) : undefined;

/** Undefined for a member that answers, as far as the hub knows. */
export function silentSinceOf(status: Cluster['status']): number | undefined {
  if (status?.silentSince) return Date.parse(status.silentSince);
  return status?.state === 'Offline' ? (lastAnswerOf(status) ?? 0) : undefined;
}

/**
 * The longest normal gap between a member's answers, or between the monitor's own rounds. It is shorter than
 * `offlineAfterMs`, so that a blackout is detected before its first member goes Offline.
 */
export const silenceMs = ({ probeIntervalMs, offlineAfterMs }: ProbeTiming): number =>
  Math.max(offlineAfterMs - probeIntervalMs, 2 * probeIntervalMs);

/**
 * A blackout: most members stopped answering within one gap of each other, and are still silent. Members
 * that had been silent long before do not count, so members that die one by one make no blackout.
 */
export function isBlackout(lastAnswers: readonly number[], now: number, gapMs: number): boolean {
  const silent = lastAnswers.filter((time) => now - time > gapMs).sort((a, b) => a - b);
  // `start` and `end` enclose the members that stopped answering within one gap of `time`.
  let end = 0;
  for (const [start, time] of silent.entries()) {
    while ((silent[end] ?? Infinity) <= time + gapMs) end++;
    const stoppedTogether = end - start;
    const answeringUntilThen = lastAnswers.length - start;
    if (2 * stoppedTogether > answeringUntilThen) return true;
  }
  return false;
}

/** What one monitor knows of an Offline member. Times are in milliseconds since the epoch. */
export interface ProbeHistory {
  lastAnswer?: number;
  /** Since when this monitor has been able to probe the member without a break. */
  probingSince: number;
  /** When the latest probe began. That probe failed. */
  failedProbeAt: number;
}

/**
 * The clock of a member whose probe has failed outside a blackout. A clock that no monitor renewed in
 * time starts again, so that it never counts time in which Slipway was not probing.
 */
export function nextFailoverClock(
  clock: FailoverClock | undefined,
  { lastAnswer, probingSince, failedProbeAt }: ProbeHistory,
  now: number,
  timing: ProbeTiming,
): FailoverClock | undefined {
  if (lastAnswer === undefined) return undefined;
  // Rounded up, since Kubernetes keeps times to the second.
  const validUntil = timestamp(new Date(now + silenceMs(timing) + 999));
  if (clock && now <= Date.parse(clock.validUntil)) return { ...clock, validUntil };
  const start = clock ? now : Math.max(lastAnswer, probingSince);
  const hasProbedLongEnough =
    failedProbeAt >= probingSince && now - probingSince >= timing.offlineAfterMs;
  return hasProbedLongEnough ? { startedAt: timestamp(new Date(start)), validUntil } : undefined;
}
