// The consumer's side of a ResourceSlice.
import { destinationOf, liqoLabels, peeringMarks } from '../../../src/api/liqo-names.ts';
import { identities, resourceSlices, type ResourceSlice } from '../../../src/api/liqo.ts';
import type { Report } from '../../../src/api/status.ts';
import { throwSuperseded } from '../../../src/common/failures.ts';
import { createCsr } from '../../../src/peering/credentials/csr.ts';
import { ensureKey, requestedKeyTypeOf } from '../../../src/peering/credentials/key-store.ts';
import { loginOf } from '../../../src/peering/credentials/principals.ts';
import {
  fetchControlPlaneIdentity,
  sliceIdentityKeyOf,
} from '../../../src/peering/peers/lookups.ts';
import { sliceLifecycle } from '../../../src/peering/slices/lifecycle.ts';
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
import { deleteIdentity } from '../identities/removal.ts';
import { deleteCopy, NO_RIGHTS, syncCopy } from '../replication/originals.ts';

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

  async replicateSlice(precondition: Precondition<'ResourceSlice'>): Promise<Report> {
    const context = await loadObjectContext(dependencies, sliceLifecycle, precondition);
    const { copy, report } = await syncCopy(context, resourceSlices);
    if (report?.reason === NO_RIGHTS.reason) {
      await deleteIdentity(context.member, sliceIdentityKeyOf(context.object));
      await context.setStatus((slice) => withAnswer(slice, {}));
    }
    if (!copy) return report;
    await syncSliceIdentity(context, copy);
    await context.setStatus((slice) => withAnswer(slice, answerOf(copy)));
    return toOriginalSliceReport(copy);
  },

  async deleteSliceCopy(precondition: Precondition<'ResourceSlice'>): Promise<void> {
    const context = await loadObjectContext(dependencies, sliceLifecycle, precondition);
    await deleteIdentity(context.member, sliceIdentityKeyOf(context.object));
    await deleteCopy(context, resourceSlices);
  },
});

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
