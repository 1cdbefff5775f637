import type { Cluster } from '../../../src/api/cluster.ts';
import { contentOf, Rendering, type Deliverable } from '../../../src/delivery/content/content.ts';
import { intentOf, type Intent, type IntentSources } from '../../../src/delivery/intent/intent.ts';
import { subjectOfDeliverable } from '../../../src/delivery/intent/owner-id.ts';
import { senderOf } from '../../../src/delivery/sync/rights.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { toMember } from '../../../src/members/cluster/to-member.ts';
import type { DeliveryDependencies } from '../dependencies.ts';
import { RevisionStore } from '../revision-store.ts';

/** What the object wants on each cluster, with the stored revisions that some of them hold. */
export async function fetchIntent(
  { hub, adminNamespaces }: DeliveryDependencies,
  object: Deliverable,
  fleet: readonly Cluster[],
): Promise<Intent> {
  const { namespace } = object.metadata;
  return intentOf(object, {
    fleet: fleet.map((cluster) => toMember(cluster, namespace)),
    sender: senderOf(namespace, adminNamespaces),
    renderings: await fetchRenderings(hub, object),
  });
}

async function fetchRenderings(
  hub: KubeClient,
  object: Deliverable,
): Promise<IntentSources['renderings']> {
  if (object.metadata.deletionTimestamp) return new Map();
  if (object.spec.rollout) {
    return new RevisionStore(hub, subjectOfDeliverable(object)).loadRenderings(object);
  }
  return new Map([[undefined, new Rendering(contentOf(object), object.metadata)]]);
}
