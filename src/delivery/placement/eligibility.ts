// Whether a cluster may take new replicas, and whether it must give up those that it has, are
// separate questions: an outage of a minute answers the first, and must not answer the second.
import type { Application } from '../../api/application.ts';
import { labels } from '../../api/names.ts';
import { describeTaint, tolerationOf, type Taint } from '../../kube/taints.ts';
import type { Member } from '../../members/cluster/member.ts';
import type { FailoverClock } from '../../members/health/failover-clock.ts';
import { selects } from '../../runtime/stages/cluster-selection.ts';

export type PlacementSpec = Pick<
  Application['spec'],
  'regions' | 'cloudArea' | 'environment' | 'tolerations' | 'placement' | 'failover'
>;

/** A Cluster, with all that placement looks at. */
export interface PlacementCluster extends Member {
  cloudArea: string;
  /** Absent unless its silence is evidence that it is down. */
  failoverClock?: FailoverClock;
  /** `timeAdded` may be absent for a moment, until the Cluster's workflow has noted it. */
  taints: (Taint & { timeAdded?: string })[];
}

export interface Refusal {
  reason: string;
  message: string;
}

export interface Eligibility {
  name: string;
  region?: string;
  weight: number;
  /** Why it may not hold the Application at all. */
  mismatch?: Refusal;
  /** Why it takes nothing new. */
  unschedulable?: Refusal;
  /** It has a PreferNoSchedule taint. */
  isAvoided: boolean;
  isEvicting: boolean;
  /** When it will be, in milliseconds since the epoch. */
  evictsAt?: number;
}

const AS_GOOD_AS_NEVER_MS = 10 * 365 * 86_400_000;

const RECHECK_MS = 60_000;

const refusal = (reason: string, message: string): Refusal => ({ reason, message });

export function eligibilityOf(
  site: PlacementCluster,
  wishes: PlacementSpec,
  now: number,
): Eligibility {
  const { tolerations, placement, failover } = wishes;
  const untolerated = site.taints.filter((taint) => !tolerationOf(taint, tolerations));
  const timed = site.taints.flatMap((taint) => {
    const seconds = tolerationOf(taint, tolerations)?.tolerationSeconds;
    if (taint.effect !== 'NoExecute' || seconds === undefined) return [];
    const since = taint.timeAdded ? Date.parse(taint.timeAdded) : Infinity;
    return [{ taint, endsAt: seconds <= 0 ? 0 : since + seconds * 1000 }];
  });
  const evictsAt = Math.min(
    ...timed.map(({ endsAt }) => endsAt),
    failover && untolerated.some(({ effect }) => effect === 'NoExecute') ? 0 : Infinity,
    failover ? failoverTimeOf(site, failover.afterSeconds, now) : Infinity,
  );
  const barring =
    untolerated.find(({ effect }) => effect !== 'PreferNoSchedule') ??
    timed.find(({ endsAt }) => endsAt <= now)?.taint;
  const weight = placement?.weights?.find(({ clusters }) => selects(clusters, site))?.weight ?? 1;
  return {
    name: site.name,
    region: site.region,
    weight,
    mismatch: misfitOf(site, wishes, weight),
    unschedulable: closureOf(site, barring),
    isAvoided: untolerated.length > 0,
    isEvicting: evictsAt <= now,
    evictsAt: evictsAt > now && evictsAt < now + AS_GOOD_AS_NEVER_MS ? evictsAt : undefined,
  };
}

function failoverTimeOf(
  { state, failoverClock }: PlacementCluster,
  afterSeconds: number,
  now: number,
): number {
  if (state !== 'Offline' || !failoverClock) return Infinity;
  const due = Date.parse(failoverClock.startedAt) + afterSeconds * 1000;
  if (due > now || now <= Date.parse(failoverClock.validUntil)) return due;
  // No monitor vouches for the clock. A renewal that was merely slow wakes nothing, so look again.
  return (Math.floor(now / RECHECK_MS) + 1) * RECHECK_MS;
}

function closureOf(
  { state, blocker }: PlacementCluster,
  barring: Taint | undefined,
): Refusal | undefined {
  if (state !== 'Approved') return refusal(state, `is ${state}`);
  if (blocker) return refusal(blocker.reason, `cannot be used (${blocker.message})`);
  return (
    barring &&
    refusal(
      'Tainted',
      `has the taint ${describeTaint(barring)}, which spec.tolerations does not cover`,
    )
  );
}

/** The reasons that end a placement even when there is nowhere else to go. */
export const isOutOfReach = ({ mismatch: misfit }: Eligibility): boolean =>
  misfit?.reason === 'NotOpen' || misfit?.reason === 'Rejected';

function misfitOf(
  site: PlacementCluster,
  wishes: PlacementSpec,
  weight: number,
): Refusal | undefined {
  const environment = site.labels?.[labels.environment] ?? site.labels?.environment;
  if (!site.isOpen) {
    return refusal('NotOpen', 'does not have this namespace in its spec.allowedNamespaces');
  }
  if (site.state === 'Rejected') return refusal('Rejected', 'is Rejected');
  if (!wishes.regions.includes(site.region ?? '')) {
    return refusal('WrongRegion', site.region ? `is in region ${site.region}` : 'has no region');
  }
  if (site.cloudArea !== wishes.cloudArea) {
    return refusal('WrongCloudArea', `is in the ${site.cloudArea} cloud area`);
  }
  if (environment !== undefined && environment !== wishes.environment) {
    return refusal('WrongEnvironment', `is for environment ${environment}`);
  }
  if (!selects(wishes.placement?.clusters, site)) {
    return refusal('NotSelected', 'is not selected by spec.placement.clusters');
  }
  return weight === 0 ? refusal('NoWeight', 'has weight 0') : undefined;
}
