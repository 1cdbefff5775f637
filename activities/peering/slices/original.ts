// The consumer's side of a ResourceSlice.
import { destinationOf, liqoLabels, liqoNames, peeringMarks } from '../../../src/api/liqo-names.ts';
import { identities, resourceSlices, type ResourceSlice } from '../../../src/api/liqo.ts';
import type { Report } from '../../../src/api/status.ts';
import { throwSuperseded } from '../../../src/common/failures.ts';
import { secretData } from '../../../src/kube/builtin.ts';
import { ignoring } from '../../../src/kube/errors.ts';
import { createCsr } from '../../../src/peering/credentials/csr.ts';
import { ensureKey, requestedKeyTypeOf } from '../../../src/peering/credentials/key-store.ts';
import { renderKubeconfigSecret } from '../../../src/peering/credentials/kubeconfig.ts';
import { loginOf, workloadNamespaceOf } from '../../../src/peering/credentials/principals.ts';
import { connectAsConsumer, providerNameOf } from '../../../src/peering/peers/link.ts';
import {
  fetchControlPlaneIdentity,
  sliceIdentityKeyOf,
} from '../../../src/peering/peers/lookups.ts';
import { sliceLifecycle } from '../../../src/peering/slices/lifecycle.ts';
import {
  needsNamespaceMap,
  toPlacementReport,
  withPlacement,
  type Placement,
} from '../../../src/peering/slices/placement.ts';
import {
  answerOf,
  findSliceCondition,
  toOriginalSliceReport,
  withAnswer,
} from '../../../src/peering/slices/status.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import type { MemberDependencies } from '../../members/dependencies.ts';
import { loadObjectContext, type ObjectContext } from '../common/context.ts';
import { createOrUpdate, ownerReferencesTo } from '../common/writes.ts';
import { fetchIdentityKey } from '../identities/private-key.ts';
import { deleteIdentity } from '../identities/removal.ts';
import { deleteCopy, NO_RIGHTS, syncCopy, withProvider } from '../replication/originals.ts';
import { deleteNamespaceMaps, ensureNamespaceMap } from '../workloads/namespace-maps.ts';
import { tryToRunPod } from '../workloads/trial.ts';

/** A slice that has a grant and a namespace, and has yet to be tried. */
export interface PlacedSlice {
  granted: Report;
  placement: Placement;
}

export const originalSliceActivities = (dependencies: MemberDependencies) => ({
  async completeSliceSpec(precondition: Precondition<'ResourceSlice'>): Promise<void> {
    const {
      member,
      scope,
      object: slice,
    } = await loadObjectContext(dependencies, sliceLifecycle, precondition);
    const provider = destinationOf(slice) ?? throwSuperseded();
    const keyType = requestedKeyTypeOf(await fetchControlPlaneIdentity(member, provider));
    const key = await ensureKey(member, scope.settings, keyType);
    const login = loginOf({ consumer: scope.clusterID, slice: precondition.name });
    // An existing CSR is kept, because a new one would have different bytes.
    const csr = slice.spec?.csr || (await createCsr(login, key)).toString('base64');
    await createOrUpdate(member, resourceSlices, slice, {
      ...slice,
      spec: { consumerClusterID: scope.clusterID, providerClusterID: provider, ...slice.spec, csr },
    });
  },

  async replicateSlice(precondition: Precondition<'ResourceSlice'>): Promise<Report | PlacedSlice> {
    const context = await loadObjectContext(dependencies, sliceLifecycle, precondition);
    const { copy, report } = await syncCopy(context, resourceSlices);
    if (report?.reason === NO_RIGHTS.reason) {
      await deleteIdentity(context.member, sliceIdentityKeyOf(context.object));
      await context.setStatus((slice) => withAnswer(slice, {}));
    }
    if (!copy) return report;
    const placement = await place(context, copy);
    const answered = withPlacement(copy, placement);
    await syncSliceIdentity(context, answered);
    await context.setStatus((slice) => withAnswer(slice, answerOf(answered)));
    const outcome = toPlacementReport(toOriginalSliceReport(answered), placement);
    return outcome.state === 'Ready' ? { granted: outcome, placement } : outcome;
  },

  /** Uses the kubeconfig that the Identity's workflow writes, but renders it here so as not to wait for that workflow. */
  async trySlice(
    precondition: Precondition<'ResourceSlice'>,
    placed: PlacedSlice,
  ): Promise<Report> {
    const context = await loadObjectContext(dependencies, sliceLifecycle, precondition);
    const { hub, member, scope, object: slice } = context;
    const identity = await member.get(identities, sliceIdentityKeyOf(slice));
    if (!identity) throw new Error("the provider's answer has no credential in status.authParams");
    const key = await fetchIdentityKey({ member, scope, object: identity });
    const kubeconfig = {
      metadata: { ...identity.metadata, name: liqoNames.kubeconfig(identity.metadata.name) },
      data: secretData(renderKubeconfigSecret(identity, key)),
    };
    const provider = providerNameOf(scope, kubeconfig);
    const { client } = await connectAsConsumer(hub, kubeconfig, provider, precondition.cluster);
    return tryToRunPod(client, { ...placed, slice, consumer: scope.clusterID });
  },

  async deleteSliceCopy(precondition: Precondition<'ResourceSlice'>): Promise<void> {
    const context = await loadObjectContext(dependencies, sliceLifecycle, precondition);
    await deleteIdentity(context.member, sliceIdentityKeyOf(context.object));
    const consumer = context.scope.clusterID;
    const ownName = workloadNamespaceOf({ consumer, slice: precondition.name });
    await withProvider(context, (provider, mapNamespace) =>
      deleteNamespaceMaps(provider, { consumer, mapNamespace }, (name) => name === ownName),
    ).catch(ignoring(401, 403));
    await deleteCopy(context, resourceSlices);
  },
});

async function place(
  context: ObjectContext<ResourceSlice>,
  copy: ResourceSlice,
): Promise<Placement> {
  if (!needsNamespaceMap(copy)) return { namespace: copy.status?.namespace };
  const principal = { consumer: context.scope.clusterID, slice: copy.metadata.name };
  const placement = await withProvider(context, (provider, tenantNamespace) =>
    ensureNamespaceMap(provider, principal, tenantNamespace),
  );
  return placement ?? throwSuperseded();
}

/** Keeps the credential from the provider's answer in an Identity, whose workflow writes the kubeconfig. */
async function syncSliceIdentity(
  { member, object: slice }: ObjectContext<ResourceSlice>,
  copy: ResourceSlice,
): Promise<void> {
  const key = sliceIdentityKeyOf(slice);
  const authentication = findSliceCondition(copy, 'Authentication')?.status;
  if (authentication === 'Denied') return deleteIdentity(member, key);
  const { authParams, namespace } = copy.status ?? {};
  if (!authentication || !authParams) return;
  const provider = destinationOf(slice) ?? throwSuperseded();
  await createOrUpdate(member, identities, await member.get(identities, key), {
    metadata: {
      ...key,
      labels: { [liqoLabels.peer]: provider, [liqoLabels.sliceName]: slice.metadata.name },
      // While there is no grant, the last namespace is kept. Otherwise clients would fall back to `default`.
      annotations: namespace ? { [peeringMarks.workloadNamespace]: namespace } : undefined,
      ownerReferences: ownerReferencesTo(resourceSlices, slice),
    },
    spec: { clusterID: provider, type: 'ResourceSlice', authParams },
  });
}
