import { liqoFinalizers } from '../../../src/api/liqo-names.ts';
import type { Tenant } from '../../../src/api/liqo.ts';
import { required } from '../../../src/common/failures.ts';
import { consumerOf, fetchTenant } from '../../../src/peering/peers/lookups.ts';
import { tenantLifecycle } from '../../../src/peering/tenants/lifecycle.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import type { MemberDependencies } from '../../members/dependencies.ts';
import { loadObjectContext, type ObjectContext } from '../common/context.ts';

export interface TenantContext extends ObjectContext<Tenant> {
  consumer: string;
}

/** For the steps that the workflow runs only on a Tenant that names its consumer. */
export async function loadTenantContext(
  dependencies: MemberDependencies,
  precondition: Precondition<'Tenant'>,
): Promise<TenantContext> {
  const context = await loadObjectContext(dependencies, tenantLifecycle, precondition);
  return { ...context, consumer: required(consumerOf(context.object), 'spec.clusterID') };
}

/** Undefined unless this is the Tenant that represents its consumer. No other Tenant may take the consumer's rights away. */
export async function loadActiveTenantContext(
  dependencies: MemberDependencies,
  precondition: Precondition<'Tenant'>,
): Promise<TenantContext | undefined> {
  const context = await loadObjectContext(dependencies, tenantLifecycle, precondition);
  const { uid, finalizers } = context.object.metadata;
  const consumer = consumerOf(context.object);
  if (!consumer || !finalizers?.includes(liqoFinalizers.tenant)) return undefined;
  const active = await fetchTenant(context.member, consumer);
  return active?.metadata.uid === uid ? { ...context, consumer } : undefined;
}
