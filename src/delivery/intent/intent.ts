import type { Copy } from '../../api/delivery.ts';
import { digest } from '../../common/digest.ts';
import { Stalled } from '../../common/failures.ts';
import { acceptsRequests, type Member } from '../../members/cluster/member.ts';
import {
  contentOf,
  isApplication,
  type Alternatives,
  type Deliverable,
  type Rendering,
} from '../content/content.ts';
import { successesIn } from '../health/jobs.ts';
import { runningIn, sharesIn } from '../placement/moves.ts';
import { replicasImposed } from '../placement/replicas.ts';
import { rolloutInForceOf } from '../rollouts/gates.ts';
import { revisionFor } from '../rollouts/revisions.ts';
import type { HelmRelease } from '../sources/helm/helm-release.ts';
import { NOT_RENDERED, PinnedRendering } from '../sources/pins/pinned-rendering.ts';
import { copiesIn, copyAt } from '../sync/copies.ts';
import { planDelivery, type DeliveryRequest, type SyncStep } from '../sync/delivery-plan.ts';
import { hasSelectorMatched } from '../sync/matched-selector.ts';
import type { Sender } from '../sync/rights.ts';
import { AWAITING_APPROVAL, STILL_DELIVERING, type SyncResult } from '../sync/sync-result.ts';
import { targetsOf } from '../sync/targets.ts';

/** Gives each cluster's objects for one revision. */
export type AnyRendering = Rendering | PinnedRendering;

/** What one cluster is to hold. */
export interface Assignment {
  /** The cluster's record in `status.copies`, with the revision and the replicas that it is due. */
  copy: Copy;
  objects: Alternatives[];
  /** Set if the objects come from a chart. */
  helmRelease?: HelmRelease;
  /** The chart was given values from a Secret. */
  hasSecretValues?: boolean;
  /** Other clusters at the same revision may have other objects, even under other names. */
  isPerCluster?: boolean;
  /** The pin that has to be rendered for the cluster before it can be given anything. */
  unrenderedPin?: string;
  /** The digest of the spec's content, if the objects come from that and not from a revision. */
  content?: string;
  /** Set if nothing can be delivered to the cluster now. It is the result to report instead. */
  skipResult?: SyncResult;
}

/** What a Distribution or an Application wants on each cluster, and the step that gets it there. */
export interface Intent {
  targets: ReadonlySet<string>;
  plan: Map<string, SyncStep>;
  assignmentOf: (cluster: string) => Assignment;
}

export interface IntentSources {
  fleet: readonly Member[];
  sender: Sender;
  /** By revision. Without `spec.rollout` there is only one, under the key undefined. */
  renderings: ReadonlyMap<number | undefined, AnyRendering>;
  /** The protected clusters that are due unapproved content, each with the content that it keeps meanwhile. */
  heldBack?: ReadonlyMap<string, AnyRendering | undefined>;
  /** Holds back the new content of a cluster that waits for a dependency. */
  withWait?: (cluster: string, assignment: Assignment) => Assignment;
  /** The former targets that keep their copies for a dependent, each with the result to report. */
  kept?: ReadonlyMap<string, SyncResult>;
}

/** The intent comes from the hub alone, never from the workflow, so a run that was reset delivers nothing old. */
export function intentOf(object: Deliverable, sources: IntentSources): Intent {
  const { fleet, sender } = sources;
  const dueOn = assignmentsOf(object, sources);
  const assignmentOf = (name: string): Assignment =>
    sources.withWait?.(name, dueOn(name)) ?? dueOn(name);
  const request: DeliveryRequest = {
    ...sender,
    spec: targetingOf(object),
    objectsFor({ name }) {
      const { objects, helmRelease } = assignmentOf(name);
      return [...objects.flat(), ...(helmRelease?.hooks ?? [])];
    },
    hasSecretValuesFor: ({ name }) => assignmentOf(name).hasSecretValues === true,
    holders: object.status?.inventory?.clusters ?? [],
    isDeleting: object.metadata.deletionTimestamp !== undefined,
    hasSelectorMatched: hasSelectorMatched(object),
  };
  const plan = planDelivery(request, fleet);
  for (const [name, { action }] of plan) {
    const kept = action === 'remove' && sources.kept?.get(name);
    if (kept) plan.set(name, { action: 'none', result: kept });
    if (action !== 'deliver') continue;
    const { skipResult } = assignmentOf(name);
    if (skipResult) plan.set(name, { action: 'none', result: skipResult });
  }
  return { targets: new Set(targetsOf(request.spec.targets, sender, fleet)), plan, assignmentOf };
}

/** An Application targets the clusters of its placement, and an object that is being deleted targets none. */
export function targetingOf(object: Deliverable): DeliveryRequest['spec'] {
  if (object.metadata.deletionTimestamp) return { targets: {} };
  if (!isApplication(object)) return object.spec;
  const list = [...runningIn(object.status?.placement).keys()].map((name) => ({ name }));
  return { targets: { includedClusters: { list } } };
}

function assignmentsOf(
  object: Deliverable,
  { fleet, renderings, heldBack }: IntentSources,
): Intent['assignmentOf'] {
  const members = new Map(fleet.map((member) => [member.name, member]));
  const copies = copiesIn(object.status?.copies);
  const rollout = rolloutInForceOf(object) && object.status?.rollout;
  const replicas = isApplication(object) ? replicasImposed(object) : undefined;
  const specified = renderings.has(undefined) ? digest(contentOf(object)) : undefined;
  const inheritedJobs = successesOnLeavingClusters(object, copies);

  return (name) => {
    const member = members.get(name);
    const revision = rollout && revisionFor(name, copies.get(name), rollout);
    const record = recordOf(member, copies.get(name), inheritedJobs);
    const awaitsApproval = heldBack?.has(name) || undefined;
    const copy = {
      ...copyAt(revision, record),
      replicas: replicas?.get(name),
      awaitsApproval,
      waitsFor: undefined,
    };
    const rendering = awaitsApproval ? heldBack?.get(name) : renderings.get(revision);
    if (!rendering && awaitsApproval) return { copy, objects: [], skipResult: AWAITING_APPROVAL };
    if (!rendering) {
      const skipResult = revision === undefined ? AWAITING_STAGE : revisionLost(revision);
      return { copy, objects: [], skipResult };
    }
    const pinned = rendering instanceof PinnedRendering ? rendering : undefined;
    try {
      const cluster = member ?? { name };
      return {
        copy,
        objects: rendering.for(cluster, copy.replicas, rollout?.salt),
        helmRelease: pinned?.helmReleaseOn(cluster),
        hasSecretValues: pinned && pinned.pin.secretTexts.length > 0,
        isPerCluster: rendering.isPerCluster,
        content: awaitsApproval ? undefined : specified,
      };
    } catch (error) {
      if (!(error instanceof Stalled)) throw error;
      const { reason, message } = error;
      if (reason === NOT_RENDERED) {
        const skipResult = { ...STILL_DELIVERING, message };
        return { copy, objects: [], skipResult, unrenderedPin: pinned?.id };
      }
      return { copy, objects: [], skipResult: { outcome: 'Refused', reason, message } };
    }
  };
}

/** A Job that succeeded on one cluster does not run again on the cluster that takes over. */
function successesOnLeavingClusters(
  object: Deliverable,
  copies: ReadonlyMap<string, Copy>,
): string[] {
  if (!isApplication(object)) return [];
  const leaving = [...sharesIn(object.status?.placement?.leaving).keys()];
  return [...new Set(leaving.flatMap((name) => successesIn(copies.get(name)?.runs)))];
}

/** The stored record of a cluster, unless it is about an earlier cluster of the same name. */
function recordOf(
  member: Member | undefined,
  stored: Copy | undefined,
  inheritedJobs: string[],
): Copy {
  if (!stored) return { runs: inheritedJobs, incarnation: member?.incarnation };
  // The incarnation of a name that was registered again is not known until it has been probed.
  const isIdentified = member !== undefined && acceptsRequests(member);
  const isReplaced = isIdentified && member.incarnation !== stored.incarnation;
  return isReplaced ? { incarnation: member.incarnation } : stored;
}

const AWAITING_STAGE: SyncResult = {
  outcome: 'Queued',
  reason: 'AwaitingStage',
  message: 'The rollout has not reached this cluster',
};

const revisionLost = (revision: number): SyncResult => ({
  outcome: 'Refused',
  reason: 'RevisionLost',
  message: `the Secret that held revision ${revision} is gone from the hub, so the cluster is left as it is; apply the spec that you want`,
});
