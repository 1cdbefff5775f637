// A protected cluster has `spec.requireApproval`, and takes a team's content only once it is approved for
// that cluster. Until then it keeps the content that it has, which Slipway stores as it stores revisions.
// `status.protection` is the record of that. Here, content is always named by its digest.
import type { Cluster } from '../../api/cluster.ts';
import type { ContentOnClusters, Copy, Protection } from '../../api/delivery.ts';
import type { RolloutStatus } from '../../api/rollout.ts';
import type { Deliverable } from '../content/content.ts';
import { copiesIn } from '../sync/copies.ts';
import type { Sender } from '../sync/rights.ts';
import { rolloutInForceOf } from './gates.ts';
import { digestOfRevision, revisionFor } from './revisions.ts';

/** How many contents stay approved besides those in use, so that going back to one needs no new approval. */
const KEPT_APPROVALS = 10;

/** The protected clusters that concern one Distribution or Application. */
export interface ProtectedClusters {
  targets: readonly string[];
  /** Those to which an Application could fail over. */
  standby: readonly string[];
  /** Those that may hold copies. */
  holders: readonly string[];
}

export const isProtected = ({ spec }: Cluster): boolean => spec?.requireApproval === true;

/** The clusters on which this sender needs approvals. An administrator needs none. */
export const protectedFrom = (sender: Sender, fleet: readonly Cluster[]): Cluster[] =>
  sender.isAdministrative ? [] : fleet.filter(isProtected);

/** Answers which content each protected cluster is due, and which it may have. */
export class ProtectedContent {
  readonly #rollout?: RolloutStatus;
  readonly #hasRollout: boolean;
  readonly #specified?: string;
  readonly #copies: ReadonlyMap<string, Copy>;
  readonly #approved: ReadonlyMap<string, ReadonlySet<string>>;
  readonly #inForce: ReadonlyMap<string, string>;

  /** `specified` is the content of the spec, which is due at once if there is no rollout. */
  constructor(object: Deliverable, specified = object.status?.protection?.specified) {
    const { rollout, copies, protection } = object.status ?? {};
    const { approved = [], inForce = [] } = protection ?? {};
    this.#rollout = rollout;
    this.#hasRollout = rolloutInForceOf(object) !== undefined;
    this.#specified = specified;
    this.#copies = copiesIn(copies);
    this.#approved = new Map(approved.map(({ digest, clusters }) => [digest, new Set(clusters)]));
    this.#inForce = new Map(
      inForce.flatMap(({ digest, clusters }) => clusters.map((name) => [name, digest] as const)),
    );
  }

  isApproved(cluster: string, content: string | undefined): boolean {
    return content !== undefined && this.#approved.get(content)?.has(cluster) === true;
  }

  /** What the cluster would hold if it were not protected. Undefined until a first revision reaches it. */
  dueOn(cluster: string): string | undefined {
    if (!this.#hasRollout) return this.#specified;
    const revision =
      this.#rollout && revisionFor(cluster, this.#copies.get(cluster), this.#rollout);
    return digestOfRevision(this.#rollout, revision);
  }

  /** What the cluster is due if that is approved, and otherwise the approved content that it had last. */
  allowedOn(cluster: string): string | undefined {
    const assigned = digestOfRevision(this.#rollout, this.#copies.get(cluster)?.revision);
    return [this.dueOn(cluster), assigned, this.#inForce.get(cluster)].find((content) =>
      this.isApproved(cluster, content),
    );
  }
}

export function withApproved(
  protection: Protection,
  content: string,
  clusters: readonly string[],
): Protection {
  const others = protection.approved.filter(({ digest }) => digest !== content);
  const earlier = protection.approved.find(({ digest }) => digest === content)?.clusters ?? [];
  const entry = { digest: content, clusters: [...new Set([...earlier, ...clusters])].sort() };
  return { ...protection, approved: [...others, entry] };
}

/** The record for the clusters that are protected now. `protection` has every approval so far. */
export function protectionFor(
  object: Deliverable,
  protection: Protection,
  { targets, standby, holders }: ProtectedClusters,
): Protection {
  const concerned = new Set([...targets, ...standby, ...holders]);
  const status = { ...object.status, protection };
  const content = new ProtectedContent({ ...object, status } as Deliverable);
  const inForce = groupByContent([...concerned], (cluster) => content.allowedOn(cluster));
  const inUse = new Set(
    [...inForce, ...(object.status?.rollout?.history ?? [])].map(({ digest }) => digest),
  );
  const approved = protection.approved
    .map(({ digest, clusters }) => ({
      digest,
      clusters: clusters.filter((name) => concerned.has(name)),
    }))
    .filter(({ clusters }) => clusters.length > 0)
    .filter(({ digest }, index, all) => index >= all.length - KEPT_APPROVALS || inUse.has(digest));
  return {
    ...protection,
    targets: targets.toSorted(),
    standby: standby.toSorted(),
    approved,
    inForce,
  };
}

/** Leaves out the clusters for which `contentOf` gives nothing. */
export function groupByContent(
  clusters: readonly string[],
  contentOf: (cluster: string) => string | undefined,
): ContentOnClusters[] {
  return [...Map.groupBy(clusters.toSorted(), contentOf)].flatMap(([digest, names]) =>
    digest === undefined ? [] : [{ digest, clusters: names }],
  );
}

/** Whether no protected cluster concerns the object any more, so that its record can go. */
export const isOver = ({ targets, standby, approved }: Protection): boolean =>
  targets.length + standby.length + approved.length === 0;

/** The stored contents that the record refers to. */
export const contentsIn = (protection: Protection | undefined): string[] => [
  ...(protection?.approved ?? []).map(({ digest }) => digest),
  ...(protection?.specified ? [protection.specified] : []),
];
