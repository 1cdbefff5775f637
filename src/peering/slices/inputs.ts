import { annotationOf, originOf } from '../../api/liqo-names.ts';
import type { ResourceSlice } from '../../api/liqo.ts';
import { annotations } from '../../api/names.ts';
import { digest } from '../../common/digest.ts';
import type { HostCluster, ObjectReader } from '../../runtime/readers.ts';
import { availableResourcesOf } from '../grants/grants.ts';
import { fetchLedgerIfReadable } from '../grants/ledger.ts';
import { findSliceClass, offerOf } from '../grants/offer.ts';
import { readCredentialFingerprint } from '../peers/credential-records.ts';
import { fetchScopeIfAllowed, type PeerScope } from '../peers/scope.ts';
import {
  readCopyInputs,
  readOriginalInputs,
  type CopyInputs,
  type OriginalInputs,
} from '../replication/inputs.ts';
import { requiresHandshake } from '../tenants/spec.ts';
import { grantRequestOf, isSliceCordoned, principalOfSlice } from './copy.ts';

export interface OriginalSliceInputs extends OriginalInputs {
  /** Whether the spec has its CSR and both cluster IDs. */
  isComplete: boolean;
}

export interface SliceCopyInputs extends CopyInputs {
  hasCsr: boolean;
  usesIam: boolean;
  tenantFingerprint?: string;
  offerFingerprint: string;
  credentialFingerprint: string;
  /** Covers the other grants only as far as they limit this slice, so that one grant does not wake every slice. */
  availableFingerprint?: string;
}

export type SliceInputs = OriginalSliceInputs | SliceCopyInputs;

export async function readSliceInputs(
  slice: ResourceSlice,
  hub: ObjectReader,
  host: HostCluster,
): Promise<SliceInputs | undefined> {
  const consumer = originOf(slice);
  if (consumer === undefined) {
    const inputs = await readOriginalInputs(slice, hub, host);
    const { csr, consumerClusterID, providerClusterID } = slice.spec ?? {};
    return (
      inputs && { ...inputs, isComplete: Boolean(csr && consumerClusterID && providerClusterID) }
    );
  }
  const scope = await fetchScopeIfAllowed(
    slice,
    { role: 'consumer', clusterID: consumer },
    hub,
    host,
  );
  return scope && readSliceCopyInputs(slice, scope, hub, host.reader);
}

async function readSliceCopyInputs(
  copy: ResourceSlice,
  scope: PeerScope,
  hub: ObjectReader,
  provider: ObjectReader,
): Promise<SliceCopyInputs> {
  const principal = principalOfSlice(copy);
  const sliceClass = findSliceClass(scope, copy);
  const [{ inputs, tenant }, credentialFingerprint, ledger] = await Promise.all([
    readCopyInputs(copy, scope, provider),
    readCredentialFingerprint(hub, provider, scope, principal, copy.metadata.namespace),
    fetchLedgerIfReadable(provider, scope),
  ]);
  return {
    ...inputs,
    hasCsr: Boolean(copy.spec?.csr),
    usesIam: scope.settings.eks !== undefined,
    tenantFingerprint:
      tenant &&
      digest({
        isCordoned: isSliceCordoned(copy, tenant),
        requiresHandshake: requiresHandshake(tenant),
        proxyURL: tenant.spec?.proxyURL,
        keyFingerprint: tenant.status?.keyFingerprint,
        retry: annotationOf(tenant, annotations.retry),
      }),
    offerFingerprint: digest(offerOf(scope)),
    credentialFingerprint,
    availableFingerprint:
      sliceClass &&
      ledger &&
      digest(availableResourcesOf(grantRequestOf(copy, sliceClass, scope, ledger))),
  };
}
