import { randomBytes } from 'node:crypto';
import type { Cluster } from '../../src/api/cluster.ts';
import { timestamp } from '../../src/api/status.ts';
import { digest } from '../../src/common/digest.ts';
import { Superseded } from '../../src/common/failures.ts';
import { contentOf, isApplication, type Deliverable } from '../../src/delivery/content/content.ts';
import { deliveryLifecycleOf } from '../../src/delivery/lifecycles/by-kind.ts';
import { sharesIn } from '../../src/delivery/placement/moves.ts';
import { rolloutInForceOf } from '../../src/delivery/rollouts/gates.ts';
import { contentsIn, ProtectedContent } from '../../src/delivery/rollouts/protection.ts';
import {
  rolloutPlanOf,
  statusAfterRequest,
  withProtectedStages,
  type RolloutPlan,
} from '../../src/delivery/rollouts/rollout-plan.ts';
import { senderOf } from '../../src/delivery/sync/rights.ts';
import { targetsOf } from '../../src/delivery/sync/targets.ts';
import { retryOnConflict } from '../../src/kube/errors.ts';
import { updateStatus } from '../../src/kube/status.ts';
import { toMember } from '../../src/members/cluster/to-member.ts';
import type { Selectable } from '../../src/runtime/stages/cluster-selection.ts';
import { controlsOf } from '../../src/runtime/stages/controls.ts';
import type { DeliveryKind, Precondition } from '../../temporal/contract.ts';
import { SubjectApprovals } from '../runtime/approvals.ts';
import { getIfCurrent } from '../runtime/precondition.ts';
import { forgetStatus } from '../runtime/status-copy.ts';
import type { DeliveryDependencies } from './dependencies.ts';
import { getWithFleetIfCurrent } from './precondition.ts';
import { RevisionStore } from './revision-store.ts';

export const rolloutActivities = (dependencies: DeliveryDependencies) => ({
  /** Records the spec as a revision, if it is a new one, and returns the plan for rolling it out. */
  async planRollout(precondition: Precondition<DeliveryKind>): Promise<RolloutPlan> {
    const { hub, adminNamespaces } = dependencies;
    const store = new RevisionStore(hub, precondition);
    // Listed before the status is read, so that an attempt that runs late cannot discard a newer revision.
    const stored = await store.list();
    return retryOnConflict(async () => {
      const { object, fleet } = await getWithFleetIfCurrent(dependencies, precondition);
      const rollout = rolloutInForceOf(object);
      if (!rollout) throw new Superseded();
      const controls = controlsOf(object.metadata);
      const request = {
        ...controls,
        digest: digest(contentOf(object)),
        now: timestamp(new Date()),
        salt: randomBytes(16).toString('hex'),
      };
      const status = statusAfterRequest(object.status ?? {}, request, rollout);
      const planned = { ...object, status } as Deliverable;
      if (status.rollout !== object.status?.rollout) {
        await hub.replace(deliveryLifecycleOf(precondition).kind, planned, 'status');
      }

      if (!stored.includes(request.digest)) await store.save(contentOf(object));
      await store.discardUnused(stored, planned);

      const targets = rolloutTargetsOf(object, fleet, adminNamespaces);
      const content = new ProtectedContent(planned);
      const unapproved = status.protection?.targets.filter(
        (name) => !content.isApproved(name, request.digest),
      );
      const plan = rolloutPlanOf(rollout, status, controls, targets);
      return withProtectedStages(plan, unapproved ?? []);
    });
  },

  /** For an object that is being deleted, or that no longer has `spec.rollout`. */
  async discardRevisions(precondition: Precondition<DeliveryKind>): Promise<void> {
    const { hub } = dependencies;
    const lifecycle = deliveryLifecycleOf(precondition);
    const store = new RevisionStore(hub, precondition);
    const stored = await store.list();
    const read = (): Promise<Deliverable> => getIfCurrent(hub, lifecycle, precondition);
    const object = await read();
    const kept = object.metadata.deletionTimestamp ? [] : contentsIn(object.status?.protection);
    await store.discard(stored.filter((each) => !kept.includes(each)));
    await forgetStatus(hub, lifecycle, object);
    if (object.metadata.deletionTimestamp) return;
    await updateStatus(hub, lifecycle.kind, read, async (live) => {
      const status = live.status && { ...live.status, rollout: undefined, approvals: undefined };
      // A later rollout numbers its revisions from 1 again, so no Approval of these may be left by then.
      await SubjectApprovals.of(hub, lifecycle, live)?.askFor(status);
      return status;
    });
  },
});

/** The clusters that an Application is leaving are not part of its rollout. */
function rolloutTargetsOf(
  object: Deliverable,
  fleet: readonly Cluster[],
  adminNamespaces: readonly string[],
): Selectable[] {
  const { namespace } = object.metadata;
  const members = fleet.map((cluster) => toMember(cluster, namespace));
  const names = isApplication(object)
    ? [...sharesIn(object.status?.placement?.shares).keys()]
    : targetsOf(object.spec.targets, senderOf(namespace, adminNamespaces), members);
  const byName = new Map(members.map((member) => [member.name, member]));
  return names.map((name) => byName.get(name) ?? { name });
}
