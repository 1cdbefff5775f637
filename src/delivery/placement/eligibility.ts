// Whether a cluster may take new replicas, and whether it must give up those that it has, are
// separate questions. An outage of a minute stops new replicas, and must not evict the old ones.
import type { Application } from '../../api/application.ts';
import { labels } from '../../api/names.ts';
import type { Problem } from '../../common/failures.ts';
import { DAY_MS } from '../../common/time.ts';
import { describeTaint, tolerationOf, type Taint } from '../../kube/taints.ts';
import { isApprovedAndOnline, type Member } from '../../members/cluster/member.ts';
import { selects } from '../../runtime/stages/cluster-selection.ts';
import type { PlacementCluster } from './placement-cluster.ts';

/** The fields of an Application's spec that say where it may run. */
export type PlacementSpec = Pick<
  Application['spec'],
  'regions' | 'cloudArea' | 'environment' | 'tolerations' | 'placement' | 'failover'
>;

/** The message of each problem follows the cluster's name, as in "east-1 has weight 0". */
export interface Eligibility {
  name: string;
  region?: string;
  weight: number;
  /** Why the cluster may not run the Application at all. */
  mismatch?: Problem;
  /** Why the cluster takes no new replicas. It keeps those that it has. */
  unschedulable?: Problem;
  /** It has a PreferNoSchedule taint. */
  isAvoided: boolean;
  /** Its replicas must move to another cluster. */
  isEvicting: boolean;
  /** When it will start evicting, in milliseconds since the epoch. */
  evictsAt?: number;
}

/** A toleration that lasts longer than this needs no timer. */
const MAX_EVICTION_DELAY_MS = 10 * 365 * DAY_MS;

const RECHECK_MS = 60_000;

const problem = (reason: string, message: string): Problem => ({ reason, message });

export function eligibilityOf(
  cluster: PlacementCluster,
  spec: PlacementSpec,
  now: number,
): Eligibility {
  const { tolerations, placement, failover } = spec;
  const untolerated = cluster.taints.filter((taint) => !tolerationOf(taint, tolerations));
  const toleratedForNow = cluster.taints.flatMap((taint) => {
    const seconds = tolerationOf(taint, tolerations)?.tolerationSeconds;
    if (taint.effect !== 'NoExecute' || seconds === undefined) return [];
    const since = taint.timeAdded ? Date.parse(taint.timeAdded) : Infinity;
    return [{ taint, endsAt: seconds <= 0 ? 0 : since + seconds * 1000 }];
  });
  const evictsAt = Math.min(
    ...toleratedForNow.map(({ endsAt }) => endsAt),
    failover && untolerated.some(({ effect }) => effect === 'NoExecute') ? 0 : Infinity,
    failover ? failoverTimeOf(cluster, failover.afterSeconds, now) : Infinity,
  );
  const blockingTaint =
    untolerated.find(({ effect }) => effect !== 'PreferNoSchedule') ??
    toleratedForNow.find(({ endsAt }) => endsAt <= now)?.taint;
  const weight =
    placement?.weights?.find(({ clusters }) => selects(clusters, cluster))?.weight ?? 1;
  return {
    name: cluster.name,
    region: cluster.region,
    weight,
    mismatch: mismatchOf(cluster, spec, weight),
    unschedulable: whyUnschedulable(cluster, blockingTaint),
    isAvoided: untolerated.length > 0,
    isEvicting: evictsAt <= now,
    evictsAt: evictsAt > now && evictsAt < now + MAX_EVICTION_DELAY_MS ? evictsAt : undefined,
  };
}

/** Whether the cluster loses its share even when there is nowhere else to go. */
export const isOutOfReach = ({ mismatch }: Eligibility): boolean =>
  mismatch?.reason === 'NotOpen' || mismatch?.reason === 'Rejected';

function failoverTimeOf(
  { state, failoverClock }: PlacementCluster,
  afterSeconds: number,
  now: number,
): number {
  if (state !== 'Offline' || !failoverClock) return Infinity;
  const due = Date.parse(failoverClock.startedAt) + afterSeconds * 1000;
  if (due > now || now <= Date.parse(failoverClock.validUntil)) return due;
  // The monitor has not renewed the clock. A late renewal wakes nothing, so check again at the next
  // full minute. Rounding keeps the time, and so the stored placement, the same between passes.
  return (Math.floor(now / RECHECK_MS) + 1) * RECHECK_MS;
}

function whyUnschedulable(
  { state, identityProblem }: PlacementCluster,
  taint: Taint | undefined,
): Problem | undefined {
  if (!isApprovedAndOnline(state)) return problem(state, `is ${state}`);
  if (identityProblem) {
    return problem(identityProblem.reason, `cannot be used (${identityProblem.message})`);
  }
  if (!taint) return undefined;
  const message = `has the taint ${describeTaint(taint)}, which spec.tolerations does not cover`;
  return problem('Tainted', message);
}

function mismatchOf(
  cluster: PlacementCluster,
  spec: PlacementSpec,
  weight: number,
): Problem | undefined {
  const { region, cloudArea } = cluster;
  const environment = cluster.labels?.[labels.environment] ?? cluster.labels?.environment;
  if (!cluster.isOpen) {
    return problem('NotOpen', 'does not have this namespace in its spec.allowedNamespaces');
  }
  if (cluster.state === 'Rejected') return problem('Rejected', 'is Rejected');
  if (!isInRegions(cluster, spec.regions)) {
    return problem('WrongRegion', region ? `is in region ${region}` : 'has no region');
  }
  if (cloudArea !== spec.cloudArea) {
    return problem('WrongCloudArea', `is in the ${cloudArea} cloud area`);
  }
  if (environment !== undefined && environment !== spec.environment) {
    return problem('WrongEnvironment', `is for environment ${environment}`);
  }
  if (!selects(spec.placement?.clusters, cluster)) {
    return problem('NotSelected', 'is not selected by spec.placement.clusters');
  }
  return weight === 0 ? problem('NoWeight', 'has weight 0') : undefined;
}

/** An empty entry in `spec.regions` selects the clusters that have no region. */
export const isInRegions = ({ region = '' }: Member, regions: readonly string[]): boolean =>
  regions.includes(region);
