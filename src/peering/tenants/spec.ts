import type { Tenant } from '../../api/liqo.ts';

export type TenantCondition = NonNullable<Tenant['spec']>['tenantCondition'];

export const tenantConditionOf = ({ spec }: Tenant): TenantCondition =>
  spec?.tenantCondition ?? 'Active';

export const requiresHandshake = ({ spec }: Tenant): boolean =>
  spec?.authzPolicy !== 'TolerateNoHandshake';
