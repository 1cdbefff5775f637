// The second half of the provider's answer to a ResourceSlice: its resources.
import { annotationOf, liqoAnnotations } from '../../../src/api/liqo-names.ts';
import {
  resourceSlices,
  type ResourceSlice,
  type SliceStatus,
  type Tenant,
} from '../../../src/api/liqo.ts';
import type { Report } from '../../../src/api/status.ts';
import { formatList, truncate } from '../../../src/common/text.ts';
import { storageClasses } from '../../../src/kube/builtin.ts';
import { workloadNamespaceOf } from '../../../src/peering/credentials/principals.ts';
import type { Grant } from '../../../src/peering/grants/ledger.ts';
import {
  classNameOf,
  DEFAULT_CLASS,
  findSliceClass,
  offerOf,
} from '../../../src/peering/grants/offer.ts';
import { quotaFor } from '../../../src/peering/grants/quota.ts';
import { exceeds } from '../../../src/peering/grants/resources.ts';
import { isSliceCordoned } from '../../../src/peering/slices/copy.ts';
import { planGrant } from '../../../src/peering/slices/decisions.ts';
import {
  findSliceCondition,
  NO_GRANT,
  withoutSliceCondition,
  withSliceCondition,
} from '../../../src/peering/slices/status.ts';
import { tenantConditionOf } from '../../../src/peering/tenants/spec.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import type { MemberDependencies } from '../../members/dependencies.ts';
import {
  enforceGrant,
  fetchResourcesInUse,
  lowerGrant,
  suspendGrant,
} from '../grants/enforcement.ts';
import { updateLedger } from '../grants/ledger.ts';
import { fetchUndrainedTenant } from '../replication/copies.ts';
import {
  fetchGrant,
  loadSliceContext,
  toWrittenAnswerReport,
  type SliceContext,
} from './context.ts';
import { denyResources } from './denial.ts';

export const sliceGrantActivities = (dependencies: MemberDependencies) => ({
  /** The ledger grows before the quota does and shrinks after it, so quotas never allow more than the ledger holds. */
  async grantSlice(precondition: Precondition<'ResourceSlice'>): Promise<Report> {
    const context = await loadSliceContext(dependencies, precondition);
    const { member, scope, object: copy, principal } = context;
    const tenant = await fetchUndrainedTenant(copy, scope, member);
    await annotateTenantCordon(context, tenant);
    const sliceClass = findSliceClass(scope, copy);
    if (!sliceClass) return leaveToOtherControllers(context);

    const isCordoned = isSliceCordoned(copy, tenant);
    const inUse = await fetchResourcesInUse(member, principal);
    const { entry, resources, detail } = await updateLedger(context, principal, (ledger) =>
      planGrant({ scope, copy, sliceClass, isCordoned, ledger, inUse }),
    );
    if (!entry || !resources) return denyResources(context, detail);

    const {
      ingressClasses,
      loadBalancerClasses,
      nodeLabels,
      enforceLimits = false,
    } = scope.settings;
    const { nodeSelector } = sliceClass;
    const hard = quotaFor(resources, {
      offered: Object.keys(offerOf(scope)),
      isCordoned,
      enforceLimits,
      hasIngress: Boolean(ingressClasses?.length),
      hasLoadBalancers: Boolean(loadBalancerClasses?.length),
    });
    await enforceGrant(member, principal, hard, nodeSelector);
    const grant = exceeds(entry.resources, resources)
      ? await lowerGrant(context, principal, { resources })
      : entry;

    const offeredStorage = await listOfferedStorageClasses(context, grant);
    const updated = await context.setStatus((slice) => ({
      ...slice.status,
      resources: grant.resources,
      namespace: workloadNamespaceOf(principal),
      storageClasses: offeredStorage,
      ingressClasses,
      loadBalancerClasses,
      nodeLabels,
      nodeSelector,
      conditions: withSliceCondition(slice, 'Resources', 'Accepted', detail),
    }));
    return toWrittenAnswerReport(updated);
  },
});

/** Removes the answer that Slipway gave while the slice had another class. Another controller's answer is kept. */
async function leaveToOtherControllers(context: SliceContext): Promise<Report> {
  const { scope, object: copy, principal, setStatus } = context;
  const grant = await fetchGrant(context);
  const hasSlipwaysAnswer = ({ status }: ResourceSlice): boolean => {
    if (grant) return !grant.suspended;
    return (
      status?.reason === 'ResourcesDenied' && status.observedGeneration !== copy.metadata.generation
    );
  };
  const updated = await setStatus((slice) =>
    hasSlipwaysAnswer(slice)
      ? { ...slice.status, ...NO_GRANT, conditions: withoutSliceCondition(slice, 'Resources') }
      : slice.status,
  );
  await suspendGrant(context, principal);
  if (findSliceCondition(updated, 'Resources')) return toWrittenAnswerReport(updated);

  const requested = JSON.stringify(truncate(classNameOf(copy), 80));
  const known = new Set([DEFAULT_CLASS, ...(scope.settings.classes ?? []).map(({ name }) => name)]);
  return {
    state: 'NotReady',
    reason: 'UnknownClass',
    message: `The provider has no class ${requested}, and no other controller has answered; use one of ${formatList([...known])}`,
  };
}

/** Liqo marks each slice of a cordoned Tenant with this annotation. */
async function annotateTenantCordon(
  { member, object: copy }: SliceContext,
  tenant: Tenant,
): Promise<void> {
  const wanted = tenantConditionOf(tenant) === 'Cordoned' ? 'true' : undefined;
  if (annotationOf(copy, liqoAnnotations.tenantCordon) === wanted) return;
  await member.patch(resourceSlices, copy.metadata, {
    metadata: { annotations: { [liqoAnnotations.tenantCordon]: wanted ?? null } },
  });
}

/** Unless the settings list some, a slice that is granted storage is offered every StorageClass. */
async function listOfferedStorageClasses(
  { member, scope }: SliceContext,
  { resources }: Grant,
): Promise<SliceStatus['storageClasses']> {
  if (scope.settings.storageClasses || !resources.storage) return scope.settings.storageClasses;
  return (await member.list(storageClasses)).map((storageClass) => {
    const isDefault =
      annotationOf(storageClass, 'storageclass.kubernetes.io/is-default-class') === 'true';
    return { storageClassName: storageClass.metadata.name, ...(isDefault && { default: true }) };
  });
}
