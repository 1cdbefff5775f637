import { isObjectKey } from '../../api/fields.ts';
import { originOf } from '../../api/liqo-names.ts';
import {
  resourceSlices,
  type AuthParams,
  type Renew,
  type ResourceSlice,
  type Tenant,
} from '../../api/liqo.ts';
import type { Secret } from '../../kube/builtin.ts';
import type { ObjectReader } from '../../runtime/readers.ts';
import { bytesOf } from '../credentials/base64.ts';
import { verifyCsr } from '../credentials/csr.ts';
import { loginOf, type Principal } from '../credentials/principals.ts';
import { validityOf } from '../credentials/validity.ts';
import { fetchCredentialRecord, matchesRecord } from '../peers/credential-records.ts';
import { consumerOfCopy } from '../replication/replicated.ts';
import { requiresHandshake } from '../tenants/spec.ts';

/** The credential that a Renew is about, according to the provider's own records. */
export interface RenewTarget {
  principal: Principal;
  record: Secret;
  /** The credential as the Tenant or the slice shows it. Absent while that status lags behind the record. */
  authParams?: AuthParams;
}

/** The consumer writes the Renew's spec, so this is undefined unless the spec names a credential that this provider issued. */
export async function fetchRenewTarget(
  copy: Renew,
  tenant: Tenant,
  provider: ObjectReader,
): Promise<RenewTarget | undefined> {
  const { namespace } = copy.metadata;
  const { identityType, resourceSliceRef } = copy.spec ?? {};
  const consumer = consumerOfCopy(copy);
  const slice = identityType === 'ResourceSlice' ? resourceSliceRef?.name : undefined;

  let owner: Tenant | ResourceSlice | undefined;
  if (identityType === 'ControlPlane' && requiresHandshake(tenant)) owner = tenant;
  if (slice && isObjectKey({ name: slice })) {
    const found = await provider.get(resourceSlices, { namespace, name: slice });
    if (found && originOf(found) === consumer) owner = found;
  }
  if (!owner) return undefined;

  const principal = { consumer, slice };
  const record = await fetchCredentialRecord(provider, principal, namespace);
  if (!record) return undefined;
  const shown = owner.status?.authParams;
  return { principal, record, authParams: matchesRecord(shown, record) ? shown : undefined };
}

/** Completes the sentence "The CSR ...". A Renew's CSR must have the subject and the key of the credential that it renews. */
export async function whyInvalidRenewCsr(
  csr: string,
  { principal, record }: RenewTarget,
  tenant: Tenant,
  providerID: string,
): Promise<string | undefined> {
  const fingerprint =
    validityOf(record.data?.certificate)?.fingerprint ?? tenant.status?.keyFingerprint;
  const { flaw } = await verifyCsr(bytesOf(csr), loginOf(principal), fingerprint);
  if (!flaw || principal.slice) return flaw;
  // Before version 1.1, Liqo puts the provider's ID into a control plane's CSR.
  const asOldLiqo = await verifyCsr(bytesOf(csr), loginOf({ consumer: providerID }), fingerprint);
  return asOldLiqo.flaw ? flaw : undefined;
}
