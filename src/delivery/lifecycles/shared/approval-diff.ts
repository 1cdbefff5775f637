// The diff in an Approval of a Distribution or an Application: the stored content that is asked for,
// against what the request's clusters hold.
import { catchProblem } from '../../../common/failures.ts';
import { memoize } from '../../../common/memoize.ts';
import { formatList } from '../../../common/text.ts';
import { boundedDiff, type Change } from '../../../runtime/approvals/diff.ts';
import { isSameQuestion, type ApprovalRequest } from '../../../runtime/approvals/rules.ts';
import type { ObjectReader } from '../../../runtime/readers.ts';
import { changesBetween } from '../../content/content-changes.ts';
import { Rendering, type SpecContent, type Deliverable } from '../../content/content.ts';
import { ownerIdOf } from '../../intent/owner-id.ts';
import { ProtectedContent } from '../../rollouts/protection.ts';
import { fetchStoredContent } from '../../rollouts/revision-secrets.ts';
import { digestOfRevision } from '../../rollouts/revisions.ts';
import { copiesIn } from '../../sync/copies.ts';
import { allRequestsOf } from './approval-requests.ts';

/** The clusters of one request seldom hold different contents. Past this many, the new content is shown whole. */
const MAX_COMPARISONS = 3;

/** Content to compare with, by its digest. `where` names its clusters, if there are several contents. */
interface Baseline {
  held?: string;
  where: string;
}

/** One revision may have 50 gates, and most of them show the same diff. */
const diffsOf = memoize<Deliverable, Map<string, Promise<string>>>(() => new Map());

export function fetchDiff(
  object: Deliverable,
  request: ApprovalRequest,
  hub: ObjectReader,
): Promise<string> {
  if (request.topic === 'GateEdit') {
    const [before, after] = [object.status?.gates?.stages, object.spec.rollout?.stages];
    return Promise.resolve(boundedDiff([{ what: 'spec.rollout.stages', before, after }]));
  }
  const asked = allRequestsOf(object).find((each) => isSameQuestion(each, request))?.content;
  const baselines = baselinesOf(object, request.clusters);
  const key = JSON.stringify([asked, baselines]);
  const diff = diffsOf(object).get(key) ?? compare(object, asked, baselines, hub);
  diffsOf(object).set(key, diff);
  return diff;
}

async function compare(
  object: Deliverable,
  asked: string | undefined,
  baselines: readonly Baseline[],
  hub: ObjectReader,
): Promise<string> {
  const { metadata } = object;
  // Content that a later release refuses to render is shown as if it were not stored.
  async function fetchContent(digest: string | undefined): Promise<SpecContent | undefined> {
    const content = digest ? await fetchStoredContent(hub, ownerIdOf(object), digest) : undefined;
    if (!content || 'pin' in content) return undefined;
    return !catchProblem(() => new Rendering(content, metadata)) ? content : undefined;
  }
  const after = await fetchContent(asked);
  if (!after) return '[not shown: the stored content is gone, or cannot be rendered]';
  const changes: Change[] = [];
  for (const { held, where } of baselines) {
    const found = changesBetween(await fetchContent(held), after, metadata);
    changes.push(...found.map((change) => ({ ...change, what: change.what + where })));
  }
  return boundedDiff(changes);
}

function baselinesOf(object: Deliverable, clusters: readonly string[]): Baseline[] {
  const groups = [...clustersByHeldContent(object, clusters)];
  if (groups.length > MAX_COMPARISONS) return [{ where: '' }];
  return groups.map(([held, names]) => ({
    held,
    where: groups.length > 1 ? ` on ${formatList(names, 3)}` : '',
  }));
}

/** A cluster that holds nothing comes first, since the comparison with nothing shows all of the content. */
function clustersByHeldContent(
  object: Deliverable,
  clusters: readonly string[],
): Map<string | undefined, string[]> {
  const { rollout, copies, protection } = object.status ?? {};
  const stable = digestOfRevision(rollout, rollout?.stableRevision);
  if (clusters.length === 0) return new Map([[stable, []]]);
  const records = copiesIn(copies);
  const content = new ProtectedContent(object);
  const guarded = new Set([...(protection?.targets ?? []), ...(protection?.standby ?? [])]);
  const byContent = Map.groupBy(clusters, (name) => {
    if (guarded.has(name)) return content.allowedOn(name);
    return digestOfRevision(rollout, records.get(name)?.revision);
  });
  return new Map([...byContent].sort(([a = ''], [b = '']) => (a < b ? -1 : 1)));
}
