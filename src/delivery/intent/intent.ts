import type { Copy } from '../../api/delivery.ts';
import { Stalled } from '../../common/failures.ts';
import type { Member } from '../../members/cluster/member.ts';
import {
  isApplication,
  type Alternatives,
  type Deliverable,
  type Rendering,
} from '../content/content.ts';
import { successesIn } from '../health/runs.ts';
import { runningIn, sharesIn } from '../placement/moves.ts';
import { replicasImposed } from '../placement/planner.ts';
import { revisionFor } from '../rollouts/revisions.ts';
import { copiesIn, copyAt } from '../sync/copies.ts';
import {
  planDelivery,
  targetsOf,
  type DeliveryRequest,
  type SyncStep,
} from '../sync/delivery-plan.ts';
import type { SyncResult } from '../sync/sync-result.ts';

/** What one cluster is to hold. */
export interface Assignment {
  /** What is recorded of it so far. */
  copy: Copy;
  objects: Alternatives[];
  /** Why it gets nothing now. */
  skipResult?: SyncResult;
}

export interface Intent {
  targets: ReadonlySet<string>;
  plan: Map<string, SyncStep>;
  assignmentOf: (cluster: string) => Assignment;
}

export interface IntentSources {
  fleet: readonly Member[];
  isAdministrative: boolean;
  /** By revision. Without `spec.rollout` there is one, under undefined. */
  renderings: ReadonlyMap<number | undefined, Rendering>;
}

const QUEUED: SyncResult = {
  outcome: 'Queued',
  reason: 'AwaitingStage',
  message: 'The rollout has not reached this cluster',
};

export function targetingOf(object: Deliverable): DeliveryRequest['spec'] {
  if (object.metadata.deletionTimestamp) return { targets: {} };
  if (!isApplication(object)) return object.spec;
  const list = [...runningIn(object.status?.placement).keys()].map((name) => ({ name }));
  return { targets: { includedClusters: { list } } };
}

/**
 * What a Distribution or an Application wants on each cluster. It comes from the hub alone, never
 * from what a workflow remembers, so a run that was reset has nothing old to deliver.
 */
export function intentOf(
  object: Deliverable,
  { fleet, isAdministrative, renderings }: IntentSources,
): Intent {
  const { metadata, spec, status } = object;
  const members = new Map(fleet.map((member) => [member.name, member]));
  const copies = copiesIn(status?.copies);
  const imposed = isApplication(object) ? replicasImposed(object) : undefined;
  // Work that was finished on one cluster is not done again on the cluster that takes over.
  const leaving = isApplication(object)
    ? [...sharesIn(object.status?.placement?.leaving).keys()]
    : [];
  const finished = [...new Set(leaving.flatMap((name) => successesIn(copies.get(name)?.runs)))];

  function assignmentOf(name: string): Assignment {
    const revision =
      spec.rollout && status?.rollout && revisionFor(copies.get(name), status.rollout);
    const member = members.get(name);
    // A name that was registered again does not know its incarnation until it has been probed.
    const isIdentified = member?.state === 'Approved' && !member.blocker;
    const { incarnation } = (isIdentified ? member : (copies.get(name) ?? member)) ?? {};
    const recorded = copies.get(name) ?? { runs: finished, incarnation };
    const copy = {
      // What ran on the cluster that had this name before has not run on this one.
      ...copyAt(revision, recorded.incarnation === incarnation ? recorded : { incarnation }),
      replicas: imposed?.get(name),
    };
    const rendering = renderings.get(revision);
    if (!rendering) {
      return { copy, objects: [], skipResult: revision === undefined ? QUEUED : lost(revision) };
    }
    try {
      return { copy, objects: rendering.for(members.get(name) ?? { name }, copy.replicas) };
    } catch (error) {
      if (!(error instanceof Stalled)) throw error;
      return {
        copy,
        objects: [],
        skipResult: { outcome: 'Refused', reason: error.reason, message: error.message },
      };
    }
  }

  const delivery: DeliveryRequest = {
    namespace: metadata.namespace ?? '',
    isAdministrative,
    spec: targetingOf(object),
    objectsFor: ({ name }) => assignmentOf(name).objects.flat(),
    holders: status?.inventory?.clusters ?? [],
    isDeleting: metadata.deletionTimestamp !== undefined,
  };
  const plan = planDelivery(delivery, fleet);
  for (const [name, { action }] of plan) {
    const result = action === 'deliver' && assignmentOf(name).skipResult;
    if (result) plan.set(name, { action: 'none', result });
  }
  return { targets: new Set(targetsOf(delivery, fleet)), plan, assignmentOf };
}

const lost = (revision: number): SyncResult => ({
  outcome: 'Refused',
  reason: 'RevisionLost',
  message: `the Secret that held revision ${revision} is gone from the hub, so the cluster is left as it is; apply the spec that you want`,
});
