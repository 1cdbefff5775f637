import { annotationOf, originOf } from '../../api/liqo-names.ts';
import type { ResourceSlice } from '../../api/liqo.ts';
import { annotations } from '../../api/names.ts';
import { digest } from '../../common/digest.ts';
import { omit } from '../../common/json.ts';
import { configMaps } from '../../kube/builtin.ts';
import type { HostCluster, ObjectReader } from '../../runtime/readers.ts';
import { entryNameOf, ledgerKeyOf } from '../grants/ledger.ts';
import { defaultResourcesOf, findSliceClass, offerOf } from '../grants/offer.ts';
import { readCredentialFingerprint } from '../peers/credential-records.ts';
import { fetchScopeIfAllowed, type PeerScope } from '../peers/scope.ts';
import {
  readCopyInputs,
  readOriginalInputs,
  type CopyInputs,
  type OriginalInputs,
} from '../replication/inputs.ts';
import { requiresHandshake } from '../tenants/spec.ts';
import { isSliceCordoned, principalOfSlice } from './copy.ts';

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
  /** Only for a slice that got less than it wanted, so that a change of one grant does not wake every slice. */
  otherGrantsFingerprint?: string;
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
  return scope && readSliceCopyInputs(slice, scope, hub, host.member);
}

async function readSliceCopyInputs(
  copy: ResourceSlice,
  scope: PeerScope,
  hub: ObjectReader,
  provider: ObjectReader,
): Promise<SliceCopyInputs> {
  const principal = principalOfSlice(copy);
  const [{ inputs, tenant }, credentialFingerprint, ledger] = await Promise.all([
    readCopyInputs(copy, scope, provider),
    readCredentialFingerprint(hub, provider, scope, principal, copy.metadata.namespace),
    dependsOnOtherGrants(copy, scope) ? provider.get(configMaps, ledgerKeyOf(scope)) : undefined,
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
    otherGrantsFingerprint: ledger && digest(omit(ledger.data ?? {}, entryNameOf(principal))),
  };
}

/**
 * Whether the last run gave the slice less than it wanted. This reads the workflow's own report, so a
 * slice that starts or stops being short runs one more time, and then settles.
 */
function dependsOnOtherGrants(copy: ResourceSlice, scope: PeerScope): boolean {
  const { reason, resources = {} } = copy.status ?? {};
  if (reason === 'GrantLimited' || reason === 'ResourcesDenied') return true;
  const sliceClass = findSliceClass(scope, copy);
  if (reason !== 'Granted' || !sliceClass) return false;
  // A grant silently leaves out a default resource of which nothing is left.
  const offer = offerOf(scope);
  return Object.keys(defaultResourcesOf(sliceClass)).some(
    (name) => Object.hasOwn(offer, name) && !Object.hasOwn(resources, name),
  );
}
