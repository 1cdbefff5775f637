// Makes the pin for a Distribution's spec and renders it for the targets, all in memory.
import type { Cluster } from '../../../src/api/cluster.ts';
import type { Distribution } from '../../../src/api/distribution.ts';
import { catchProblem, Stalled, type Problem } from '../../../src/common/failures.ts';
import { UNKNOWN_VARIABLE } from '../../../src/delivery/content/variables.ts';
import { clustersLackingRender } from '../../../src/delivery/intent/due-renders.ts';
import { fetchSource } from '../../../src/delivery/sources/fetch/fetch-source.ts';
import { UNSAFE_VARIABLE } from '../../../src/delivery/sources/pins/cluster-values.ts';
import {
  fetchPinnedRendering,
  pinnedRevisionsOf,
} from '../../../src/delivery/sources/pins/fetch-rendering.ts';
import { fetchPin } from '../../../src/delivery/sources/pins/pin.ts';
import {
  NOT_RENDERED,
  PinnedRendering,
  type Destination,
} from '../../../src/delivery/sources/pins/pinned-rendering.ts';
import { NO_RENDERS } from '../../../src/delivery/sources/pins/renders.ts';
import { redactorOf } from '../../../src/delivery/sources/redaction.ts';
import { packArchive } from '../../../src/delivery/sources/store/archive.ts';
import { sha256Of } from '../../../src/delivery/sources/store/content-store.ts';
import { toContent } from '../../../src/delivery/sources/store/stored-json.ts';
import { senderOf } from '../../../src/delivery/sync/rights.ts';
import { toMember } from '../../../src/members/cluster/to-member.ts';
import type { DeliveryDependencies } from '../dependencies.ts';
import { makePin, type Archived } from './make-pin.ts';
import { renderPin, type RenderResult } from './render-pin.ts';

/** These are about one cluster, and say nothing about the source. */
const CLUSTER_REASONS = [NOT_RENDERED, UNKNOWN_VARIABLE, UNSAFE_VARIABLE];

/** Without a target, the objects are still checked. */
const ANY_CLUSTER = { name: 'cluster' };

/** Throws Stalled if the spec cannot be pinned, or if no cluster could be given it. */
export async function renderNewPin(
  dependencies: DeliveryDependencies,
  distribution: Distribution,
  archived: Archived | undefined,
  clusters: readonly Cluster[],
  signal: AbortSignal,
): Promise<RenderResult> {
  const { hub } = dependencies;
  const newest = pinnedRevisionsOf(distribution).at(-1);
  const salt = newest && (await fetchPin(hub, newest.pin))?.salt;
  const pin = await makePin(hub, distribution, archived, salt);
  const id = sha256Of(toContent(pin));
  const known =
    (await fetchPinnedRendering(hub, distribution, id)) ?? new PinnedRendering(id, pin, NO_RENDERS);

  const lacking = clustersLackingRender(distribution, known, clusters);
  const isDue = pin.chart ? lacking.length > 0 : !known.renders.common;
  const result =
    archived && isDue
      ? await renderPin(dependencies, {
          distribution,
          known,
          tree: archived.tree,
          clusters: lacking,
          signal,
        })
      : { rendering: known, unanswered: new Map<string, unknown>() };

  const members = clusters.map((cluster) => toMember(cluster, distribution.metadata.namespace));
  const refusal = findRefusal(result.rendering, members.length > 0 ? members : [ANY_CLUSTER]);
  if (refusal) throw new Stalled(refusal.reason, redactorOf(pin.secretTexts)(refusal.message));
  return result;
}

/** The first problem, if every cluster has one. A problem that only some have stalls those alone. */
function findRefusal(
  rendering: PinnedRendering,
  clusters: readonly Destination[],
): Problem | undefined {
  let first: Problem | undefined;
  for (const cluster of clusters) {
    const problem = catchProblem(() => rendering.for(cluster));
    if (!problem) return undefined;
    if (!CLUSTER_REASONS.includes(problem.reason)) first ??= problem;
  }
  return first;
}

/**
 * For the commands: fetches and renders as the workflow would, and stores nothing. With the live object's
 * status in `distribution`, each cluster keeps its generated values.
 */
export async function previewPin(
  dependencies: DeliveryDependencies,
  distribution: Distribution,
  clusters: readonly Cluster[],
  signal: AbortSignal,
): Promise<RenderResult & { version?: string }> {
  const { hub, adminNamespaces } = dependencies;
  const { source } = distribution.spec;
  const sender = senderOf(distribution.metadata.namespace, adminNamespaces);
  const tree = source && (await fetchSource(source, { hub, sender, signal }));
  const archived = tree && { tree, sha256: sha256Of(packArchive(tree)) };
  const result = await renderNewPin(dependencies, distribution, archived, clusters, signal);
  return { ...result, version: tree?.version };
}
