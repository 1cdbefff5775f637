// The diff in an Approval of a Distribution or an Application: the stored content that is asked for,
// against what the request's clusters hold.
import { clusters as clusterKind } from '../../../api/cluster.ts';
import { unlessStalled } from '../../../common/failures.ts';
import { memoize } from '../../../common/memoize.ts';
import { formatList } from '../../../common/text.ts';
import type { Member } from '../../../members/cluster/member.ts';
import { toMember } from '../../../members/cluster/to-member.ts';
import { boundedDiff } from '../../../runtime/approvals/diff.ts';
import { isSameQuestion, type ApprovalRequest } from '../../../runtime/approvals/rules.ts';
import type { ObjectReader } from '../../../runtime/readers.ts';
import { changesBetween } from '../../content/content-changes.ts';
import { Rendering, type Deliverable } from '../../content/content.ts';
import { ownerIdOf } from '../../intent/owner-id.ts';
import { ProtectedContent } from '../../rollouts/protection.ts';
import { fetchStoredContent } from '../../rollouts/revision-secrets.ts';
import { digestOfRevision } from '../../rollouts/revisions.ts';
import { fetchPinnedRendering, pinnedRevisionsOf } from '../../sources/pins/fetch-rendering.ts';
import { copiesIn } from '../../sync/copies.ts';
import { allRequestsOf } from './approval-requests.ts';
import { renderedDiff, type Compared } from './rendered-diff.ts';

/** The clusters of one request seldom hold different contents. Past this many, the new content is shown whole. */
const MAX_COMPARISONS = 3;

/** Content to compare with, by its digest. `where` names its clusters, if there are several contents. */
interface Baseline {
  held?: string;
  clusters: readonly string[];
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
  const after = await fetchRevision(hub, object, asked);
  if (!after) return '[not shown: the stored content is gone, or cannot be rendered]';
  const held = await Promise.all(
    baselines.map(async (each) => ({
      ...each,
      before: await fetchRevision(hub, object, each.held),
    })),
  );
  const { content } = after;
  if (content && held.every(({ before }) => !before || before.content)) {
    const changes = held.flatMap(({ before, where }) =>
      changesBetween(before?.content, content, object.metadata).map((change) => ({
        ...change,
        what: change.what + where,
      })),
    );
    return boundedDiff(changes);
  }
  const fleet = new Map((await hub.list(clusterKind)).map((each) => [each.metadata.name, each]));
  const membersOf = (names: readonly string[]): Member[] =>
    names
      .flatMap((name) => fleet.get(name) ?? [])
      .map((each) => toMember(each, object.metadata.namespace));
  return renderedDiff(
    after,
    held.map((each) => ({ ...each, clusters: membersOf(each.clusters) })),
  );
}

/** Content that a later release refuses to render is shown as if it were not stored. */
async function fetchRevision(
  hub: ObjectReader,
  object: Deliverable,
  digest: string | undefined,
): Promise<Compared | undefined> {
  const content = digest && (await fetchStoredContent(hub, ownerIdOf(object), digest));
  if (!content) return undefined;
  if ('pin' in content) {
    const rendering = await fetchPinnedRendering(hub, object, content.pin);
    const version = pinnedRevisionsOf(object).find(({ pin }) => pin === content.pin)?.version;
    return rendering && { rendering, version };
  }
  return unlessStalled(() => ({ content, rendering: new Rendering(content, object.metadata) }));
}

function baselinesOf(object: Deliverable, clusters: readonly string[]): Baseline[] {
  const groups = [...clustersByHeldContent(object, clusters)];
  if (groups.length > MAX_COMPARISONS) return [{ clusters, where: '' }];
  return groups.map(([held, names]) => ({
    held,
    clusters: names,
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
