// How a FleetUpgrade reads its clusters' states, and words where it stands.
import type { ClusterGroup } from '../../api/fleet-upgrade.ts';
import { timestamp, type Report } from '../../api/status.ts';
import { countOf, formatList } from '../../common/text.ts';
import type { StagePosition, ClusterProgress } from '../../runtime/stages/waves.ts';
import type { Campaigning } from './lifecycle.ts';

const MESSAGES_SHOWN = 50;

const STANDINGS: Record<ClusterGroup['state'], ClusterProgress> = {
  Waiting: 'behind',
  Queued: 'updating',
  Upgrading: 'updating',
  Unhealthy: 'updating',
  Upgraded: 'healthy',
  Failed: 'failed',
  Unavailable: 'away',
  Skipped: 'skipped',
};

export class FleetStandings {
  readonly #inputs: Campaigning;
  readonly #unhealthySince: Map<string, number>;

  /** `recorded` says since when a cluster has been Unhealthy, if it was before `now`. */
  constructor(inputs: Campaigning, recorded: readonly ClusterGroup[], now: number) {
    this.#inputs = inputs;
    const before = new Map(
      recorded.flatMap(({ names, since = '' }) =>
        names.map((name) => [name, Date.parse(since)] as const),
      ),
    );
    const unhealthy = Object.keys(inputs.standings).filter(
      (name) => inputs.standings[name]?.state === 'Unhealthy',
    );
    this.#unhealthySince = new Map(unhealthy.map((name) => [name, before.get(name) ?? now]));
  }

  stateOf(name: string, now: number): ClusterGroup['state'] {
    const { plan, standings, deadlineSeconds } = this.#inputs;
    if (plan.skipped.includes(name)) return 'Skipped';
    const isOverdue = (this.#unhealthySince.get(name) ?? Infinity) + deadlineSeconds * 1000 <= now;
    return isOverdue ? 'Failed' : (standings[name]?.state ?? 'Unavailable');
  }

  standingOf(name: string, now: number): ClusterProgress {
    return STANDINGS[this.stateOf(name, now)];
  }

  allThatAre(state: ClusterGroup['state'], now: number): string[] {
    return Object.keys(this.#inputs.standings).filter((name) => this.stateOf(name, now) === state);
  }

  nextDeadline(now: number): number {
    const deadlines = [...this.#unhealthySince.values()].map(
      (since) => since + this.#inputs.deadlineSeconds * 1000,
    );
    return Math.min(...deadlines.filter((deadline) => deadline > now));
  }

  /** Their names, and what is the matter with the first. */
  describe(names: readonly string[]): string {
    const { state, message = state === 'Queued' ? 'it is busy with another change' : undefined } =
      this.#inputs.standings[names[0] ?? ''] ?? {};
    return formatList(names) + (message ? `: ${message}` : '');
  }

  /** Clusters that stand alike share an entry, so that status stays small in a large fleet. */
  groups(now: number): ClusterGroup[] {
    let shown = 0;
    return this.#inputs.plan.stages.flatMap(({ name: stage, clusters }) => {
      const entries = clusters.map((name) => {
        const since = this.#unhealthySince.get(name);
        const { message } = this.#inputs.standings[name] ?? {};
        const isShown = message !== undefined && shown++ < MESSAGES_SHOWN;
        const standing = {
          stage,
          state: this.stateOf(name, now),
          since: since ? timestamp(new Date(since)) : undefined,
          message: isShown ? message : undefined,
        };
        return { name, standing };
      });
      return [...Map.groupBy(entries, ({ standing }) => JSON.stringify(standing)).values()].flatMap(
        (alike) =>
          alike[0] ? [{ names: alike.map(({ name }) => name), ...alike[0].standing }] : [],
      );
    });
  }
}

const commandFor = (verb: string, name: string): string => `"slipway ${verb} fleetupgrade/${name}"`;

export function sayFleetPosition(
  name: string,
  position: StagePosition,
  standings: FleetStandings,
  opensAt?: number,
): Report {
  const { stage, step, waitingFor = [], soakEndsAt = 0, isBlocked } = position;
  const say = (reason: string, what: string): Report => ({
    state: 'Progressing',
    reason,
    message: `Stage ${stage}: ${what}`,
  });
  if (opensAt) {
    return say(
      'AwaitingWindow',
      `${formatList(waitingFor)} will begin when the next window opens, at ${new Date(opensAt).toISOString()}`,
    );
  }
  if (step === 'AwaitingApproval') {
    return say(step, `waiting for an approver to run ${commandFor('approve', name)}`);
  }
  if (step === 'Soaking') return say(step, `soaking until ${new Date(soakEndsAt).toISOString()}`);
  return isBlocked
    ? say(
        'Blocked',
        `blocked until ${commandFor('upgrade skip', name)}, or a word from ${standings.describe(waitingFor)}`,
      )
    : say('Upgrading', `waiting for ${standings.describe(waitingFor)}`);
}

export const sayFleetEnding = (
  name: string,
  version: string,
  { phase, stage, cause }: { phase?: string; stage?: string; cause?: string },
): Report =>
  phase === 'Failed'
    ? {
        state: 'Stalled',
        reason: 'UpgradeFailed',
        message: `It has stopped in stage ${stage} (${cause}). Mend that and run ${commandFor('retry', name)}, or go on without with ${commandFor('upgrade skip', name)}`,
      }
    : {
        state: 'Ready',
        reason: 'Upgraded',
        message: `Every stage is on ${version}${cause ? `, ${cause}` : ''}`,
      };

export const sayLeftOut = (
  failed: readonly string[],
  skipped: readonly string[],
): string | undefined =>
  [
    failed.length > 0 && `but for ${countOf(failed.length, 'failure')} (${formatList(failed)})`,
    skipped.length > 0 && `without ${formatList(skipped)}`,
  ]
    .filter(Boolean)
    .join(', and ') || undefined;
