// When a chart has to be rendered for a cluster. A render that was stored is otherwise kept as it is.
import type { Cluster } from '../../api/cluster.ts';
import type { Distribution } from '../../api/distribution.ts';
import { catchProblem } from '../../common/failures.ts';
import { isListed } from '../../common/memoize.ts';
import { toMember } from '../../members/cluster/to-member.ts';
import { protectedFrom } from '../rollouts/protection.ts';
import { valuesOn } from '../sources/pins/cluster-values.ts';
import type { PinnedRendering } from '../sources/pins/pinned-rendering.ts';
import { retryOf } from '../sources/pins/requests.ts';
import { recordedSenderOf } from '../sync/rights.ts';
import type { ClusterRender } from '../sources/pins/renders.ts';
import { groupsByCluster } from '../sync/copies.ts';

export const clustersLackingRender = (
  distribution: Distribution,
  rendering: PinnedRendering,
  clusters: readonly Cluster[],
): Cluster[] => clusters.filter((cluster) => lacksRender(distribution, rendering, cluster));

function lacksRender(
  distribution: Distribution,
  rendering: PinnedRendering,
  cluster: Cluster,
): boolean {
  const { metadata, status } = distribution;
  const { archive, chart } = rendering.pin;
  if (!chart) return archive !== undefined && !rendering.renders.common;
  const member = toMember(cluster, metadata.namespace);
  if (catchProblem(() => valuesOn(rendering.pin, member))) return false;
  const render = rendering.renderOn(member);
  if (!render) return true;
  if (render.failure) return render.failure.retry !== retryOf(distribution);

  // An approver may have seen this very output, so nothing that a team can do replaces it.
  if (protectedFrom(recordedSenderOf(metadata.namespace, status), [cluster]).length > 0) {
    return false;
  }
  // An upgrade becomes an install if the release has been removed, and an install becomes an adoption.
  if (render.isUpgrade) return !isListed(status?.inventory?.clusters ?? [], member.name);
  return predatesAdoption(distribution, render, member.name);
}

/**
 * Such a render was made as an install, although the release is now to be adopted. A rollout gives a cluster
 * its revision even if the cluster refuses it, so only a delivery that ended shows that the render is in use.
 */
export function predatesAdoption(
  { spec, status }: Distribution,
  render: ClusterRender,
  cluster: string,
): boolean {
  const { applied, isVerified } = groupsByCluster(status?.copies).get(cluster) ?? {};
  return spec.adoptExisting === true && !render.adopts && !applied && !isVerified;
}
