// A member's silence is evidence against it only while the hub can be sure of its own hearing.
import type { Cluster } from '../../api/cluster.ts';
import { timestamp } from '../../api/status.ts';

export type FailoverClock = NonNullable<NonNullable<Cluster['status']>['failoverClock']>;

export interface ProbeTiming {
  probeIntervalMs: number;
  /** How long probes must fail before an Approved cluster becomes Offline. */
  offlineAfterMs: number;
}

/**
 * How long a gap in heartbeats, or in the monitor's own work, is a silence. It is shorter than
 * `offlineAfterMs`, so that a blackout is known by the time that its first member goes Offline.
 */
export const silenceMs = ({ probeIntervalMs, offlineAfterMs }: ProbeTiming): number =>
  Math.max(offlineAfterMs - probeIntervalMs, 2 * probeIntervalMs);

/**
 * Whether most members fell silent at once and still are, given when each last answered. Those that
 * were silent long before do not count, so members that die one by one make no blackout.
 */
export function isBlackout(lastAnswers: readonly number[], now: number, gapMs: number): boolean {
  const times = lastAnswers.toSorted((a, b) => a - b);
  const silent = times.filter((time) => now - time > gapMs);
  let end = 0;
  return silent.some((time, start) => {
    while ((silent[end] ?? Infinity) <= time + gapMs) end++;
    return 2 * (end - start) > times.length - start;
  });
}

/** What one monitor knows of an Offline member. Times are in milliseconds since the epoch. */
export interface Evidence {
  lastAnswer?: number;
  /** Since when this monitor has had the means to hear the member, without a break. */
  listeningSince: number;
  /** When the latest probe began, which failed. */
  failedProbeAt: number;
}

/**
 * The clock of a member that a probe has failed to reach, outside a blackout. A clock that nobody
 * renewed in time starts again, so that it never counts time in which Slipway was not listening.
 */
export function clockAfter(
  clock: FailoverClock | undefined,
  { lastAnswer, listeningSince, failedProbeAt }: Evidence,
  now: number,
  timing: ProbeTiming,
): FailoverClock | undefined {
  if (lastAnswer === undefined) return undefined;
  // Rounded up, since Kubernetes keeps times to the second.
  const validUntil = timestamp(new Date(now + silenceMs(timing) + 999));
  if (clock && now <= Date.parse(clock.validUntil)) return { ...clock, validUntil };
  const start = Math.max(lastAnswer, listeningSince, clock ? now : 0);
  const hasHadItsChance =
    failedProbeAt >= listeningSince && now - listeningSince >= timing.offlineAfterMs;
  return hasHadItsChance ? { startedAt: timestamp(new Date(start)), validUntil } : undefined;
}
