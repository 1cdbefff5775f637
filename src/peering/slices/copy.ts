// What the provider reads from its copy of a ResourceSlice.
import { annotationOf, isSwitchedOn, liqoAnnotations } from '../../api/liqo-names.ts';
import type { ResourceSlice, Tenant } from '../../api/liqo.ts';
import type { SlicePrincipal } from '../credentials/principals.ts';
import type { GrantRequest } from '../grants/grants.ts';
import { otherGrantsOf, type Ledger } from '../grants/ledger.ts';
import { defaultResourcesOf, offerOf, type SliceClass } from '../grants/offer.ts';
import type { PeerScope } from '../peers/scope.ts';
import { consumerOfCopy } from '../replication/replicated.ts';
import { requiresHandshake, tenantConditionOf } from '../tenants/spec.ts';

export const principalOfSlice = (copy: ResourceSlice): SlicePrincipal => ({
  consumer: consumerOfCopy(copy),
  slice: copy.metadata.name,
});

export const isSliceCordoned = (copy: ResourceSlice, tenant: Tenant): boolean =>
  tenantConditionOf(tenant) === 'Cordoned' ||
  isSwitchedOn(annotationOf(copy, liqoAnnotations.cordon));

/** The key that a slice's CSR must be for. A Tenant without a handshake has no key. */
export const pinnedKeyOf = (tenant: Tenant): string | undefined =>
  requiresHandshake(tenant) ? tenant.status?.keyFingerprint : undefined;

export const grantRequestOf = (
  copy: ResourceSlice,
  sliceClass: SliceClass,
  scope: PeerScope,
  ledger: Ledger,
): GrantRequest => ({
  requested: copy.spec?.resources ?? {},
  defaults: defaultResourcesOf(sliceClass),
  max: sliceClass.max ?? {},
  offer: offerOf(scope),
  others: otherGrantsOf(ledger, principalOfSlice(copy)).map(({ resources }) => resources),
});
