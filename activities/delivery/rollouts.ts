import type { DeliveryStatus } from '../../src/api/delivery.ts';
import type { RolloutSpec, RolloutStatus } from '../../src/api/rollout.ts';
import { timestamp } from '../../src/api/status.ts';
import { digest } from '../../src/common/digest.ts';
import { Superseded } from '../../src/common/failures.ts';
import { contentOf, isApplication, type Deliverable } from '../../src/delivery/content/content.ts';
import { targetingOf } from '../../src/delivery/intent/intent.ts';
import { specProblemOf } from '../../src/delivery/intent/spec-problems.ts';
import { sharesIn } from '../../src/delivery/placement/moves.ts';
import {
  applyRequest,
  currentDigestOf,
  revisionsToKeep,
} from '../../src/delivery/rollouts/revisions.ts';
import type { RolloutPlan } from '../../src/delivery/rollouts/rollout-plan.ts';
import { skipsFor } from '../../src/delivery/rollouts/skips.ts';
import { targetsOf } from '../../src/delivery/sync/delivery-plan.ts';
import { retryOnConflict } from '../../src/kube/errors.ts';
import { updateStatus } from '../../src/kube/status.ts';
import type { Member } from '../../src/members/cluster/member.ts';
import { toMember } from '../../src/members/cluster/to-member.ts';
import { controlsOf } from '../../src/runtime/stages/controls.ts';
import { planStages, portionOf } from '../../src/runtime/stages/waves.ts';
import type { DeliveryKind, Precondition } from '../../temporal/contract.ts';
import { getIfCurrent } from '../runtime/precondition.ts';
import { forgetStatus } from '../runtime/status-copy.ts';
import type { DeliveryDependencies } from './dependencies.ts';
import { getWithFleetIfCurrent, lifecycleOf } from './precondition.ts';
import { RevisionStore } from './revision-store.ts';

export const rolloutActivities = (dependencies: DeliveryDependencies) => ({
  /** Takes the spec in as a revision, if it is a new one, and says what is left to do for it. */
  async planRollout(precondition: Precondition<DeliveryKind>): Promise<RolloutPlan> {
    const { hub, adminNamespaces } = dependencies;
    const store = new RevisionStore(hub, precondition);
    // Listed before the record is read, so that a late attempt cannot discard a newer revision.
    const held = await store.list();
    return retryOnConflict(async () => {
      const { object, fleet } = await getWithFleetIfCurrent(dependencies, precondition);
      const { metadata, spec } = object;
      if (!spec.rollout) throw new Superseded();
      const content = contentOf(object);
      const fault = specProblemOf(object);
      const stored = object.status?.rollout;
      if (fault && !stored) throw fault;
      const status = recorded(
        object,
        spec.rollout,
        fault && stored ? currentDigestOf(stored) : digest(content),
      );
      if (status.rollout !== object.status?.rollout) {
        await hub.replace(
          lifecycleOf(precondition).kind,
          { ...object, status } as Deliverable,
          'status',
        );
      }
      if (!fault && !held.includes(digest(content))) await store.save(content);
      await store.discard(
        held.filter((each) => !status.rollout.history.some((entry) => entry.digest === each)),
      );

      const { namespace } = metadata;
      const members = fleet.map((cluster) => toMember(cluster, namespace));
      const targets = isApplication(object)
        ? [...sharesIn(object.status?.placement?.shares).keys()]
        : targetsOf(
            {
              namespace,
              isAdministrative: adminNamespaces.includes(namespace),
              spec: targetingOf(object),
            },
            members,
          );
      return {
        ...planOf(object, spec.rollout, status, targets, members),
        fault: fault && { reason: fault.reason, message: fault.message },
      };
    });
  },

  /** For an object that is being deleted, or no longer has `spec.rollout`. */
  async discardRevisions(precondition: Precondition<DeliveryKind>): Promise<void> {
    const { hub } = dependencies;
    const lifecycle = lifecycleOf(precondition);
    const store = new RevisionStore(hub, precondition);
    const held = await store.list();
    const read = (): Promise<Deliverable> => getIfCurrent(hub, lifecycle, precondition);
    const object = await read();
    const { metadata } = object;
    await store.discard(held);
    await forgetStatus(hub, lifecycle, object);
    if (metadata.deletionTimestamp) return;
    await updateStatus(
      hub,
      lifecycle.kind,
      read,
      ({ status }) => status && { ...status, rollout: undefined, approvals: undefined },
    );
  },
});

type Recorded = DeliveryStatus & { rollout: RolloutStatus };

function recorded(
  object: Deliverable,
  { revisionHistoryLimit }: RolloutSpec,
  contentDigest: string,
): Recorded {
  const { metadata, status = {} } = object as {
    metadata: Deliverable['metadata'];
    status?: DeliveryStatus;
  };
  const { rollout: stored, approvals, copies = [] } = status;
  const rollout = applyRequest(stored, {
    ...controlsOf(metadata),
    digest: contentDigest,
    now: timestamp(new Date()),
  });
  if (rollout === stored) return { ...status, rollout };
  return {
    ...status,
    rollout: { ...rollout, history: revisionsToKeep(rollout, copies, revisionHistoryLimit) },
    // Also one that was written ahead of time, for a number that no content had yet.
    approvals: rollout.revision === stored?.revision ? approvals : undefined,
    copies: copies.map((group) => ({ ...group, unhealthySince: undefined, observed: undefined })),
  };
}

function planOf(
  { metadata }: Deliverable,
  policy: RolloutSpec,
  { rollout, approvals = [] }: Recorded,
  targets: string[],
  members: Member[],
): RolloutPlan {
  const {
    revision,
    stableRevision,
    serial,
    phase,
    passed,
    stage,
    step,
    soakingSince,
    waitingFor,
    cause,
  } = rollout;
  const steering = controlsOf(metadata);
  const byName = new Map(members.map((member) => [member.name, member]));
  return {
    revision,
    stableRevision,
    serial,
    progress: { phase, passed, stage, step, soakingSince, waitingFor, cause },
    stages: planStages(
      policy.stages ?? [],
      targets.map((name) => byName.get(name) ?? { name }),
    ),
    approved: approvals.flatMap((approval) =>
      approval.revision === revision ? [approval.stage] : [],
    ),
    skipped: skipsFor(rollout, steering),
    maxFailures: portionOf(policy.maxFailures, targets.length),
    deadlineSeconds: policy.progressDeadlineSeconds,
    rollsBack: policy.onFailure === 'RollBack',
    isPaused: steering.isPaused,
  };
}
