import { randomBytes } from 'node:crypto';
import type { Cluster } from '../../src/api/cluster.ts';
import type { Protection } from '../../src/api/delivery.ts';
import { digest } from '../../src/common/digest.ts';
import { contentOf, isApplication, type Deliverable } from '../../src/delivery/content/content.ts';
import { targetingOf } from '../../src/delivery/intent/intent.ts';
import { deliveryLifecycleOf } from '../../src/delivery/lifecycles/by-kind.ts';
import { eligibilityOf } from '../../src/delivery/placement/eligibility.ts';
import { toPlacementCluster } from '../../src/delivery/placement/placement-cluster.ts';
import { rolloutInForceOf } from '../../src/delivery/rollouts/gates.ts';
import {
  isOver,
  protectedFrom,
  protectionFor,
  withApproved,
  type ProtectedClusters,
} from '../../src/delivery/rollouts/protection.ts';
import { copiesIn, holdsContent } from '../../src/delivery/sync/copies.ts';
import { mayReach, senderOf, type Sender } from '../../src/delivery/sync/rights.ts';
import { targetsOf } from '../../src/delivery/sync/targets.ts';
import { retryOnConflict } from '../../src/kube/errors.ts';
import type { DeliveryKind, Precondition } from '../../temporal/contract.ts';
import type { DeliveryDependencies } from './dependencies.ts';
import { getWithFleetIfCurrent } from './precondition.ts';
import { RevisionStore } from './revision-store.ts';

export const protectionActivities = (dependencies: DeliveryDependencies) => ({
  /** Records which protected clusters concern the object, and stores the content that they may have to keep. */
  async recordProtection(precondition: Precondition<DeliveryKind>): Promise<void> {
    const { hub, adminNamespaces } = dependencies;
    const sender = senderOf(precondition.namespace, adminNamespaces);
    const store = new RevisionStore(hub, precondition);
    // Listed before the status is read, so that an attempt that runs late cannot discard newer content.
    const stored = await store.list();
    await retryOnConflict(async () => {
      const { object, fleet } = await getWithFleetIfCurrent(dependencies, precondition);
      const guarded = protectedFrom(sender, fleet);
      const protection = protectionOf(object, sender, guarded);
      if (isOver(protection) && !object.status?.protection) return;

      const { specified } = protection;
      if (specified && !stored.includes(specified)) await store.save(contentOf(object));
      const recorded = { ...object, status: { ...object.status, protection } } as Deliverable;
      if (digest(protection) !== digest(object.status?.protection ?? {})) {
        await hub.replace(deliveryLifecycleOf(precondition).kind, recorded, 'status');
      }
      await store.discardUnused(stored, recorded);
    });
  },
});

function protectionOf(
  object: Deliverable,
  sender: Sender,
  guarded: readonly Cluster[],
): Protection {
  const hasRollout = rolloutInForceOf(object) !== undefined;
  const specified = hasRollout ? undefined : digest(contentOf(object));
  let protection = { ...(object.status?.protection ?? newProtection()), specified };
  for (const [content, clusters] of deliveredBeforeProtection(object, guarded)) {
    protection = { ...withApproved(protection, content, clusters), specified };
  }
  const next = protectionFor(object, protection, protectedClustersOf(object, sender, guarded));
  return isOver(next) ? { ...next, specified: undefined } : next;
}

const newProtection = (): Protection => ({
  salt: randomBytes(16).toString('hex'),
  serial: 0,
  targets: [],
  standby: [],
  approved: [],
  inForce: [],
});

function protectedClustersOf(
  object: Deliverable,
  sender: Sender,
  guarded: readonly Cluster[],
): ProtectedClusters {
  const all = guarded.map((cluster) => toPlacementCluster(cluster, sender.namespace));
  const open = all.filter((member) => mayReach(sender, member));
  const targeted = new Set(targetsOf(targetingOf(object).targets, sender, open));
  const holding = new Set(object.status?.inventory?.clusters);
  const couldTakeOver = (member: (typeof open)[number]): boolean =>
    isApplication(object) &&
    object.spec.failover !== undefined &&
    !targeted.has(member.name) &&
    !eligibilityOf({ ...member, isOpen: true }, object.spec, Date.now()).mismatch;
  return {
    targets: open.map(({ name }) => name).filter((name) => targeted.has(name)),
    standby: open.filter(couldTakeOver).map(({ name }) => name),
    holders: all.map(({ name }) => name).filter((name) => holding.has(name)),
  };
}

/**
 * What a cluster held when it became protected is not new to it, and so counts as approved. With a rollout,
 * so do the good revisions before that one, since a rollback never waits.
 */
function deliveredBeforeProtection(
  object: Deliverable,
  guarded: readonly Cluster[],
): Map<string, string[]> {
  const { rollout, protection } = object.status ?? {};
  const copies = copiesIn(object.status?.copies);
  const known = new Set(protection?.approved.flatMap(({ clusters }) => clusters));
  const newlyProtected = guarded.filter(({ metadata: { name } }) => {
    const copy = copies.get(name);
    return !known.has(name) && copy?.applied !== undefined && !copy.awaitsApproval;
  });
  const names = newlyProtected.map(({ metadata }) => metadata.name);

  if (rollout) {
    const held = (name: string): number => copies.get(name)?.revision ?? 0;
    return new Map(
      rollout.history.map(({ revision, digest: content, outcome }) => [
        content,
        names.filter(
          (name) => revision === held(name) || (revision < held(name) && outcome === 'Good'),
        ),
      ]),
    );
  }
  const content = digest(contentOf(object));
  return new Map([[content, names.filter((name) => holdsContent(copies.get(name), content))]]);
}
