// What has to be fetched, pinned, rendered or discarded for a Distribution before it can be delivered.
import type { Cluster } from '../../../src/api/cluster.ts';
import type { Distribution } from '../../../src/api/distribution.ts';
import type { SourceStatus } from '../../../src/api/source.ts';
import { digest } from '../../../src/common/digest.ts';
import { Stalled, throwSuperseded } from '../../../src/common/failures.ts';
import { clustersLackingRender } from '../../../src/delivery/intent/due-renders.ts';
import { stablePinOf } from '../../../src/delivery/intent/pins-in-use.ts';
import { withoutUnused, withSourceStatus } from '../../../src/delivery/intent/source-status.ts';
import { findOwnSpecProblem } from '../../../src/delivery/intent/spec-problems.ts';
import type { DistributionInputs } from '../../../src/delivery/lifecycles/distribution/inputs.ts';
import { readOrdering } from '../../../src/delivery/lifecycles/distribution/lifecycle.ts';
import { fetchSpecInForce } from '../../../src/delivery/records/last-valid-spec.ts';
import { fetchPinnedRendering } from '../../../src/delivery/sources/pins/fetch-rendering.ts';
import {
  sourceRequestsOf,
  type SourceRequests,
} from '../../../src/delivery/sources/pins/requests.ts';
import { findMissingPart } from '../../../src/delivery/sources/store/content-store.ts';
import { mayReach, senderOf } from '../../../src/delivery/sync/rights.ts';
import { targetsOf } from '../../../src/delivery/sync/targets.ts';
import { acceptsRequests } from '../../../src/members/cluster/member.ts';
import { toMember } from '../../../src/members/cluster/to-member.ts';
import type { ObjectReader } from '../../../src/runtime/readers.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import type { DeliveryDependencies } from '../dependencies.ts';
import { getLiveIfCurrent } from '../precondition.ts';

/** One reading of a Distribution. */
export interface SourceScope {
  live: Distribution;
  stored: SourceStatus;
  inputs: DistributionInputs;
  fleet: Cluster[];
  /** Gives the very objects that the inputs were read from. */
  reader: ObjectReader;
}

export async function readSourceScope(
  dependencies: DeliveryDependencies,
  precondition: Precondition<'Distribution'>,
): Promise<SourceScope> {
  const { object, inputs, ...rest } = await getLiveIfCurrent(dependencies, precondition);
  const live = object as Distribution;
  return { live, stored: live.status?.source ?? {}, inputs: inputs as DistributionInputs, ...rest };
}

/** Undefined for a spec that needs no pin, or that is invalid whatever its source holds. */
const requestsIn = async ({ live, inputs }: SourceScope): Promise<SourceRequests | undefined> =>
  inputs.source && !(await findOwnSpecProblem(live))
    ? sourceRequestsOf(live, inputs.source)
    : undefined;

/** The `request` of a problem. A render may succeed with other targets, which make no difference to a fetch. */
export function attemptOf({ live, inputs }: SourceScope, isOfFetch: boolean): string {
  const { attempt } = sourceRequestsOf(live, inputs.source ?? throwSuperseded());
  return isOfFetch ? attempt : digest([attempt, live.spec.targets, inputs.fleet, inputs.ordering]);
}

function hasJustFailed(scope: SourceScope): boolean {
  const { problem } = scope.stored;
  if (!problem || problem.access !== scope.inputs.source?.access) return false;
  return problem.request === attemptOf(scope, problem.access !== undefined);
}

/** Defined if the spec has to be pinned. A pin that is gone from the hub is made anew. */
export async function findPinRequests(
  { hub }: DeliveryDependencies,
  scope: SourceScope,
): Promise<SourceRequests | undefined> {
  const { live, stored } = scope;
  const requests = await requestsIn(scope);
  if (!requests || hasJustFailed(scope)) return undefined;
  const isPinnedAlready =
    stored.request === requests.pin && (await fetchPinnedRendering(hub, live, stored.pin ?? ''));
  return isPinnedAlready ? undefined : requests;
}

export async function needsFetch(
  { hub }: DeliveryDependencies,
  { stored: { fetched } }: SourceScope,
  { fetch }: SourceRequests,
): Promise<boolean> {
  if (fetch === undefined) return false;
  return fetched?.request !== fetch || (await findMissingPart(hub, fetched.archive)) !== undefined;
}

/** The targets that can be asked for their version and their APIs now. */
export function clustersToRenderFor(
  { adminNamespaces }: Pick<DeliveryDependencies, 'adminNamespaces'>,
  { metadata, spec }: Distribution,
  fleet: readonly Cluster[],
): Cluster[] {
  const sender = senderOf(metadata.namespace, adminNamespaces);
  const usable = fleet
    .map((cluster) => toMember(cluster, metadata.namespace))
    .filter((member) => acceptsRequests(member) && mayReach(sender, member));
  const targets = new Set(targetsOf(spec.targets, sender, usable));
  const names = new Set(usable.map(({ name }) => name)).intersection(targets);
  return fleet.filter((cluster) => names.has(cluster.metadata.name));
}

/** A chart is rendered for a cluster only once its dependencies are ready there, so that it sees the APIs which they bring. */
export async function withoutWaitingClusters(
  reader: ObjectReader,
  distribution: Distribution,
  clusters: readonly Cluster[],
): Promise<Cluster[]> {
  const ordering = await readOrdering(distribution, reader);
  return clusters.filter(({ metadata }) => !ordering?.waits.has(metadata.name));
}

export interface DueRender {
  pin: string;
  clusters: string[];
}

/** For the current revision and the last good one. A cluster that is due any other is rendered by its retry. */
export async function findDueRenders(
  dependencies: DeliveryDependencies,
  { live, stored, fleet, reader }: SourceScope,
): Promise<DueRender[]> {
  const inForce = await fetchInForce(dependencies, live);
  if (!inForce) return [];
  const usable = clustersToRenderFor(dependencies, inForce, fleet);
  const targets = await withoutWaitingClusters(reader, inForce, usable);
  const due: DueRender[] = [];
  for (const pin of new Set([stored.pin, stablePinOf(inForce)])) {
    const rendering = pin ? await fetchPinnedRendering(dependencies.hub, live, pin) : undefined;
    const lacking = rendering ? clustersLackingRender(inForce, rendering, targets) : [];
    if (pin && lacking.length > 0) {
      due.push({ pin, clusters: lacking.map(({ metadata }) => metadata.name) });
    }
  }
  return due;
}

/** Undefined if the spec is invalid, and there is no earlier one. */
async function fetchInForce(
  { hub }: DeliveryDependencies,
  live: Distribution,
): Promise<Distribution | undefined> {
  try {
    return (await fetchSpecInForce(hub, live)).object as Distribution;
  } catch (error) {
    if (error instanceof Stalled) return undefined;
    throw error;
  }
}

/** `status.source` without an outdated problem, and without the pins that nothing needs. */
export async function tidiedSourceStatus(scope: SourceScope): Promise<SourceStatus | undefined> {
  const { live, stored } = scope;
  if (!live.status?.source || (await findOwnSpecProblem(live))) return live.status?.source;
  const requests = await requestsIn(scope);
  const problem = requests && hasJustFailed(scope) ? stored.problem : undefined;
  return withoutUnused(withSourceStatus(live, { ...stored, problem }));
}

export const isSameSourceStatus = (a?: SourceStatus, b?: SourceStatus): boolean =>
  digest(a ?? null) === digest(b ?? null);
