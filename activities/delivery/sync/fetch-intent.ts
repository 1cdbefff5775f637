import type { Cluster } from '../../../src/api/cluster.ts';
import { digest } from '../../../src/common/digest.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { contentOf, isPinned, type Deliverable } from '../../../src/delivery/content/content.ts';
import type { Ordering } from '../../../src/delivery/dependencies/ordering.ts';
import { waitingFor } from '../../../src/delivery/dependencies/waits.ts';
import {
  intentOf,
  type AnyRendering,
  type Intent,
  type IntentSources,
} from '../../../src/delivery/intent/intent.ts';
import { subjectOfDeliverable } from '../../../src/delivery/intent/owner-id.ts';
import { specRenderingOf } from '../../../src/delivery/intent/spec-rendering.ts';
import { rolloutInForceOf } from '../../../src/delivery/rollouts/gates.ts';
import { ProtectedContent, protectedFrom } from '../../../src/delivery/rollouts/protection.ts';
import { senderOf } from '../../../src/delivery/sync/rights.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { toMember } from '../../../src/members/cluster/to-member.ts';
import type { DeliveryDependencies } from '../dependencies.ts';
import { RevisionStore } from '../revision-store.ts';

/** What the object wants on each cluster, with the stored revisions that some of them hold. `preview` stands in for the spec's pin. */
export async function fetchIntent(
  { hub, adminNamespaces }: DeliveryDependencies,
  object: Deliverable,
  fleet: readonly Cluster[],
  { preview, ordering }: { preview?: AnyRendering; ordering?: Ordering } = {},
): Promise<Intent> {
  const { namespace } = object.metadata;
  const sender = senderOf(namespace, adminNamespaces);
  const guarded = protectedFrom(sender, fleet);
  const members = fleet.map((cluster) => toMember(cluster, namespace));
  return intentOf(object, {
    fleet: members,
    sender,
    renderings: preview ? new Map([[undefined, preview]]) : await fetchRenderings(hub, object),
    heldBack: await fetchHeldBack(hub, object, guarded),
    withWait: ordering && waitingFor(object, members, ordering.waits),
    kept: ordering?.kept,
  });
}

async function fetchRenderings(
  hub: KubeClient,
  object: Deliverable,
): Promise<IntentSources['renderings']> {
  if (object.metadata.deletionTimestamp) return new Map();
  if (rolloutInForceOf(object)) {
    return new RevisionStore(hub, subjectOfDeliverable(object)).loadRenderings(object);
  }
  const stored =
    (object.status?.protection ?? isPinned(object.spec)) &&
    (await new RevisionStore(hub, subjectOfDeliverable(object)).loadRendering(
      object,
      digest(contentOf(object)),
    ));
  if (!stored && isPinned(object.spec)) {
    throw new Stalled(
      'RevisionLost',
      'the Secrets that held its content are gone from the hub, so the clusters are left as they are; restore them, or run "slipway retry" to fetch the content again',
    );
  }
  return new Map([[undefined, stored || specRenderingOf(object)]]);
}

/** Whether a cluster is protected is read from the fleet, so a status that lacks the record approves nothing. */
async function fetchHeldBack(
  hub: KubeClient,
  object: Deliverable,
  guarded: readonly Cluster[],
): Promise<IntentSources['heldBack']> {
  if (guarded.length === 0 || object.metadata.deletionTimestamp) return undefined;
  const store = new RevisionStore(hub, subjectOfDeliverable(object));
  const content = new ProtectedContent(object, digest(contentOf(object)));
  const waiting = guarded
    .map(({ metadata }) => metadata.name)
    .filter((name) => (content.dueOn(name) ?? content.allowedOn(name)) !== undefined)
    .filter((name) => !content.isApproved(name, content.dueOn(name)));
  const heldBack = new Map<string, AnyRendering | undefined>();
  for (const [kept, names] of Map.groupBy(waiting, (name) => content.allowedOn(name))) {
    const rendering = kept === undefined ? undefined : await store.loadRendering(object, kept);
    for (const name of names) heldBack.set(name, rendering);
  }
  return heldBack;
}
