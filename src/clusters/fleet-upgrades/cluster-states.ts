import type { ClusterGroup } from '../../api/fleet-upgrade.ts';
import { timestamp } from '../../api/status.ts';
import { formatList } from '../../common/text.ts';
import type { ClusterProgress } from '../../runtime/stages/waves.ts';
import type { FleetPlan } from './assessment.ts';

const MAX_MESSAGES_IN_STATUS = 50;

const PROGRESS_BY_STATE: Record<ClusterGroup['state'], ClusterProgress> = {
  Waiting: 'behind',
  Queued: 'updating',
  Upgrading: 'updating',
  Unhealthy: 'updating',
  Upgraded: 'healthy',
  Failed: 'failed',
  Unavailable: 'away',
  Skipped: 'skipped',
};

/**
 * The state of each cluster of a FleetUpgrade as time passes: an Unhealthy cluster becomes Failed at
 * its deadline. Times are in milliseconds since the epoch.
 */
export class ClusterStates {
  readonly #fleet: FleetPlan;
  readonly #unhealthySince = new Map<string, number>();

  /** A cluster that `recorded` does not show as Unhealthy is taken to have become so `now`. */
  constructor(fleet: FleetPlan, recorded: readonly ClusterGroup[], now: number) {
    this.#fleet = fleet;
    const recordedSince = new Map(
      recorded.flatMap(({ names, since }) => names.map((name) => [name, since] as const)),
    );
    for (const [name, { state }] of Object.entries(fleet.states)) {
      if (state !== 'Unhealthy') continue;
      const since = recordedSince.get(name);
      this.#unhealthySince.set(name, since ? Date.parse(since) : now);
    }
  }

  progressOf(name: string, now: number): ClusterProgress {
    return PROGRESS_BY_STATE[this.#stateOf(name, now)];
  }

  namesIn(state: ClusterGroup['state'], now: number): string[] {
    return Object.keys(this.#fleet.states).filter((name) => this.#stateOf(name, now) === state);
  }

  /** When the next Unhealthy cluster becomes Failed. Infinity if none will. */
  nextDeadline(now: number): number {
    const deadlines = [...this.#unhealthySince.keys()].map((name) => this.#deadlineOf(name));
    return Math.min(...deadlines.filter((deadline) => deadline > now));
  }

  /** The names, and what is wrong with the first cluster. */
  describe(names: readonly string[]): string {
    const first = names[0] ? this.#fleet.states[names[0]] : undefined;
    const busy = first?.state === 'Queued' ? 'the cluster is busy with another change' : undefined;
    const message = first?.message ?? busy;
    return message ? `${formatList(names)}: ${message}` : formatList(names);
  }

  /** The value of `status.clusters`. Clusters that differ only in name share an entry, so that status stays small. */
  toGroups(now: number): ClusterGroup[] {
    const groups = new Map<string, ClusterGroup>();
    let messageCount = 0;
    for (const { name: stage, clusters } of this.#fleet.plan.stages) {
      for (const name of clusters) {
        const since = this.#unhealthySince.get(name);
        const message = this.#fleet.states[name]?.message;
        if (message !== undefined) messageCount++;
        const shared = {
          stage,
          state: this.#stateOf(name, now),
          since: since ? timestamp(new Date(since)) : undefined,
          message: messageCount <= MAX_MESSAGES_IN_STATUS ? message : undefined,
        };
        const key = JSON.stringify(shared);
        const group = groups.get(key) ?? { names: [], ...shared };
        group.names.push(name);
        groups.set(key, group);
      }
    }
    return [...groups.values()];
  }

  #stateOf(name: string, now: number): ClusterGroup['state'] {
    const { plan, states } = this.#fleet;
    if (plan.skipped.includes(name)) return 'Skipped';
    if (this.#deadlineOf(name) <= now) return 'Failed';
    return states[name]?.state ?? 'Unavailable';
  }

  #deadlineOf(name: string): number {
    const since = this.#unhealthySince.get(name) ?? Infinity;
    return since + this.#fleet.progressDeadlineSeconds * 1000;
  }
}
