import { liqoFinalizers } from '../../api/liqo-names.ts';
import { tenants, type Tenant } from '../../api/liqo.ts';
import { reportFromConditions } from '../../api/status.ts';
import type { Lifecycle } from '../../runtime/lifecycle.ts';
import { findTenantProblem } from './eligibility.ts';
import { findTenantDrift, readTenantInputs, type TenantInputs } from './inputs.ts';

export const tenantLifecycle: Lifecycle<Tenant, TenantInputs | undefined, never> = {
  kind: tenants,
  finalizers: [liqoFinalizers.tenant],
  needsNoFinalizer: (inputs) => inputs !== undefined && findTenantProblem(inputs) !== undefined,
  waitsForDate: ({ status }) =>
    status?.renewsAt !== undefined && reportFromConditions(status.conditions)?.state === 'Ready',
  readInputs: readTenantInputs,
  findPendingWork: findTenantDrift,
  toStatus: ({ status }) => status,
};
