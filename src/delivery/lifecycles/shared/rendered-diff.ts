// The diff in an Approval where a revision has a source or `secretsFrom`. Its objects cannot be told from
// the spec, so they are compared as they were rendered for each of the request's clusters.
import { isDeepStrictEqual } from 'node:util';
import { MAX_DIFF_LENGTH } from '../../../api/approval.ts';
import type { Override } from '../../../api/delivery.ts';
import { catchProblem, unlessStalled } from '../../../common/failures.ts';
import { formatList } from '../../../common/text.ts';
import { TurnQuota } from '../../../common/turns.ts';
import type { Manifest } from '../../../kube/objects.ts';
import { boundedDiff, cutLine, type Change } from '../../../runtime/approvals/diff.ts';
import { overrideChanges, pairsOf, type ObjectPair } from '../../content/content-changes.ts';
import type { Alternatives, SpecContent } from '../../content/content.ts';
import type { AnyRendering } from '../../intent/intent.ts';
import { describeHookRuns, hookRunsAt } from '../../sources/helm/hook-runs.ts';
import { PinnedRendering, type Destination } from '../../sources/pins/pinned-rendering.ts';
import { SecretValues } from '../../sources/pins/secret-values.ts';

/** One stored revision. */
export interface Compared {
  rendering: AnyRendering;
  /** Set unless the revision is pinned. */
  content?: SpecContent;
  version?: string;
}

/** The clusters that hold one revision, or none. `where` names them, if there are several such groups. */
export interface Comparison {
  before?: Compared;
  clusters: readonly Destination[];
  where: string;
}

/** Clusters that have the same objects, and would get the same. */
interface Group {
  clusters: [Destination, ...Destination[]];
  before?: Compared;
  old?: Alternatives[];
  next: Alternatives[];
}

/** A chart with variables or generated keys makes a group of each cluster. */
const MAX_GROUPS = 10;
const turns = new TurnQuota(50);

export async function renderedDiff(
  after: Compared,
  comparisons: readonly Comparison[],
): Promise<string> {
  const { groups, others, failures } = await groupClusters(after, comparisons);
  const revisions = [after, ...comparisons.map(({ before }) => before)].flatMap(
    (each) => pinnedOf(each) ?? [],
  );
  const secrets = new SecretValues(
    revisions,
    groups.map(({ clusters }) => clusters[0].name),
  );
  const settings = comparisons.flatMap(({ before, where }) =>
    settingChanges(before, after).map((change) => ({ ...change, what: change.what + where })),
  );
  const sources = comparisons.map(({ before, where }) => ({
    what: `The source${where}`,
    before: sourceOf(before),
    after: sourceOf(after),
  }));
  const objects = mergeAlike(secrets.hideInObjects(await objectChanges(after, groups)), groups);

  const isCompared = groups.length + failures.length > 0;
  const [failure] = failures;
  const notes = [
    ...hookNotes(after, groups),
    others.length > 0 &&
      `[not shown: the objects for ${formatList(others)}, which may differ from those below]`,
    failure &&
      `[not shown: the objects for ${formatList(failures.map(({ name }) => name))}: ${failure.message}]`,
    !isCompared && '[not shown: the objects, because there is no cluster to render them for]',
  ].filter((note) => typeof note === 'string');
  // The settings have room of their own, which a thousand changed objects cannot take.
  const parts = [
    ...notes.map((note) => cutLine(secrets.redact(note).replaceAll(/\s+/g, ' '))),
    boundedDiff([...sources, ...secrets.hideInValues(settings)], MAX_DIFF_LENGTH / 3),
  ];
  parts.push(boundedDiff(objects, MAX_DIFF_LENGTH - parts.join('\n').length - 1));
  const diff = parts.filter(Boolean).join('\n');
  const isEdit = comparisons.some(({ before }) => pinnedOf(before)?.id !== pinnedOf(after)?.id);
  return diff || (isEdit ? 'This is a new revision, but these clusters keep the same objects' : '');
}

const pinnedOf = (revision?: Compared): PinnedRendering | undefined =>
  revision?.rendering instanceof PinnedRendering ? revision.rendering : undefined;

/** The digest of the files shows a version that was published again with other content. */
function sourceOf(revision?: Compared): object | undefined {
  const pin = pinnedOf(revision)?.pin;
  if (!pin?.archive) return undefined;
  const { releaseName, runsTests, timeoutSeconds } = pin.chart ?? {};
  return {
    version: revision?.version,
    files: pin.archive.slice(0, 12),
    targetNamespace: pin.namespace,
    helm: pin.chart && { releaseName, test: runsTests, timeoutSeconds },
  };
}

/** These are shown as they are written, because they also reach clusters that become targets later. */
function settingChanges(before: Compared | undefined, after: Compared): Change[] {
  const [old, next] = [before, after].map((each) => pinnedOf(each)?.pin ?? each?.content);
  const valuesOf = (revision?: Compared): unknown => {
    const files = pinnedOf(revision)?.pin.chart?.values ?? [];
    return files.length > 1 ? files : files[0];
  };
  const [oldRules, nextRules] = [old, next].map((each) =>
    each?.ignoreFields?.length ? each.ignoreFields : undefined,
  );
  const mayPatchSecret = ({ target }: Override): boolean => (target?.kind ?? 'Secret') === 'Secret';
  return [
    { what: 'The values', before: valuesOf(before), after: valuesOf(after) },
    ...overrideChanges(old?.overrides, next?.overrides, mayPatchSecret),
    { what: 'spec.ignoreFields', before: oldRules, after: nextRules },
  ];
}

async function groupClusters(after: Compared, comparisons: readonly Comparison[]) {
  const groups: Group[] = [];
  const others: string[] = [];
  const failures: { name: string; message: string }[] = [];
  for (const { before, clusters } of comparisons) {
    for (const cluster of clusters) {
      while (!turns.take()) await turns.renewed();
      const problem = catchProblem(() => after.rendering.for(cluster));
      if (problem) {
        failures.push({ name: cluster.name, message: problem.message });
        continue;
      }
      const next = after.rendering.for(cluster);
      const old = unlessStalled(() => before?.rendering.for(cluster));
      const group = groups.find((each) => each.old === old && each.next === next);
      if (group) group.clusters.push(cluster);
      else if (groups.length >= MAX_GROUPS) others.push(cluster.name);
      else groups.push({ clusters: [cluster], before: old && before, old, next });
    }
  }
  return { groups, others, failures };
}

const hooksOn = (revision: Compared | undefined, cluster: Destination): Manifest[] =>
  pinnedOf(revision)?.helmReleaseOn(cluster)?.hooks ?? [];

type GroupChange = Change & { groups: Group[] };

/** Groups mostly share their objects, and such a pair is compared once. */
async function objectChanges(after: Compared, groups: readonly Group[]): Promise<GroupChange[]> {
  const found = new Map<string, (ObjectPair & { groups: Group[] })[]>();
  for (const group of groups) {
    const { before, clusters, old = [], next } = group;
    const hooks = pairsOf(hooksOn(before, clusters[0]), hooksOn(after, clusters[0]));
    const pairs = [
      ...pairsOf(old.flat(), next.flat()),
      ...hooks.map((pair) => ({ ...pair, what: `The hook ${pair.what}` })),
    ];
    for (const pair of pairs) {
      const namesakes = found.get(pair.what) ?? [];
      const known = namesakes.find(
        (each) => each.before === pair.before && each.after === pair.after,
      );
      if (known) known.groups.push(group);
      else found.set(pair.what, [...namesakes, { ...pair, groups: [group] }]);
    }
  }
  const changes: GroupChange[] = [];
  for (const pair of [...found.values()].flat()) {
    while (!turns.take()) await turns.renewed();
    if (!isDeepStrictEqual(pair.before, pair.after)) changes.push(pair);
  }
  return changes;
}

/** Objects that differ only in hidden values are shown once. A change that not all clusters get names its own. */
function mergeAlike(changes: readonly GroupChange[], all: readonly Group[]): Change[] {
  const merged: GroupChange[] = [];
  for (const namesakes of Map.groupBy(changes, ({ what }) => what).values()) {
    const first = merged.length;
    for (const change of namesakes) {
      const isAlike = ({ before, after }: Change): boolean =>
        isDeepStrictEqual([before, after], [change.before, change.after]);
      const alike = merged.slice(first).find(isAlike);
      if (alike) alike.groups.push(...change.groups);
      else merged.push(change);
    }
  }
  return merged.map(({ groups, ...change }) => ({
    ...change,
    what: change.what + describeWhere(groups, all),
  }));
}

const describeWhere = (groups: readonly Group[], all: readonly Group[]): string =>
  groups.length === all.length
    ? ''
    : ` on ${formatList(
        groups.flatMap(({ clusters }) => clusters.map(({ name }) => name)),
        3,
      )}`;

/** A hook runs for every new revision, also if it has not changed itself. */
function hookNotes(after: Compared, all: readonly Group[]): string[] {
  const next = pinnedOf(after);
  const byRuns = Map.groupBy(all, ({ before, clusters: [cluster] }) => {
    if (!next || next.id === pinnedOf(before)?.id) return '';
    const operation = before || next.renderOn(cluster)?.isUpgrade ? 'upgrade' : 'install';
    const events = [`pre-${operation}`, `post-${operation}`, 'test'] as const;
    return describeHookRuns(hookRunsAt(events, hooksOn(after, cluster))).join(', ');
  });
  byRuns.delete('');
  return [...byRuns].map(
    ([runs, groups]) => `These hooks would run${describeWhere(groups, all)}: ${runs}`,
  );
}
