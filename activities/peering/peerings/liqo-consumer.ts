// Where the consumer runs Liqo, a slice has no workflow of its own. The Peering then gets it a namespace and tries it.
//
// The NamespaceMaps are in the provider's namespace for Liqo. In the tenant namespace, the consumer's replicator
// would delete them for having no original. And an original without a virtual node would stop all of the
// consumer's offloading.
import { liqoLabels, liqoNames } from '../../../src/api/liqo-names.ts';
import { resourceSlices } from '../../../src/api/liqo.ts';
import { Stalled, throwSuperseded } from '../../../src/common/failures.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { keyText, type ObjectKey } from '../../../src/kube/objects.ts';
import { workloadNamespaceOf } from '../../../src/peering/credentials/principals.ts';
import type { ObservedSlice } from '../../../src/peering/peerings/observed-state.ts';
import { toGrantReport, toSliceReport } from '../../../src/peering/peerings/status.ts';
import { connectAsConsumer } from '../../../src/peering/peers/link.ts';
import { peerSecrets, sliceIdentityKeyOf } from '../../../src/peering/peers/lookups.ts';
import { deleteNamespaceMaps, ensureNamespaceMap } from '../workloads/namespace-maps.ts';
import { tryToRunPod } from '../workloads/trial.ts';
import type { PeerConnection, PeeringContext } from './context.ts';

/** Liqo names a virtual node after its slice, so its webhook refuses a name that is in use in any namespace. */
export async function checkSliceNameIsFree(
  { name: cluster, member }: PeerConnection,
  key: Required<ObjectKey>,
): Promise<void> {
  const originals = await member.list(resourceSlices, {
    labelSelector: `${liqoLabels.replication}=true`,
  });
  const namesake = originals.find(({ metadata }) => metadata.name === key.name);
  if (!namesake || namesake.metadata.namespace === key.namespace) return;
  throw new Stalled(
    'NameTaken',
    `Cluster ${cluster} runs Liqo, where a slice's name must be unique among all providers, and it has ResourceSlice ${keyText(namesake.metadata)}; give this slice another name`,
  );
}

export async function deleteMapsOfRemovedSlices({
  peering,
  consumer: { clusterID: consumer },
  provider,
}: PeeringContext): Promise<void> {
  if (provider.answeredBy !== 'Liqo') return;
  const wanted = (peering.spec.slices ?? []).map(({ name: slice }) =>
    workloadNamespaceOf({ consumer, slice }),
  );
  await deleteNamespaceMaps(
    provider.member,
    { consumer, mapNamespace: provider.settings.namespace },
    (name) => !wanted.includes(name),
  );
}

/** Returns the slice with its new placement, and with the result of its trial if it has got that far. */
export async function placeAndTrySlice(
  hub: KubeClient,
  { consumer, provider }: PeeringContext,
  observed: ObservedSlice,
): Promise<ObservedSlice> {
  const { name, slice } = observed;
  if (!slice || !observed.placement || toGrantReport(observed).state !== 'Ready') return observed;
  const principal = { consumer: consumer.clusterID, slice: name };
  const placement =
    observed.placement.map?.state === 'Absent'
      ? await ensureNamespaceMap(provider.member, principal, provider.settings.namespace)
      : observed.placement;
  const placed = { ...observed, placement };
  const granted = toSliceReport(placed);
  if (granted.state !== 'Ready') return placed;

  const { namespace, name: identity } = sliceIdentityKeyOf(slice);
  const kubeconfig =
    (await consumer.member.get(peerSecrets, { namespace, name: liqoNames.kubeconfig(identity) })) ??
    throwSuperseded();
  const { client } = await connectAsConsumer(hub, kubeconfig, provider.name, consumer.name);
  const trial = { slice, consumer: consumer.clusterID, placement, granted };
  return { ...placed, trial: await tryToRunPod(client, trial) };
}
