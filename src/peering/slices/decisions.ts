// What a provider decides about its copy of a ResourceSlice.
import { MAX_SLICE_NAME_LENGTH } from '../../api/liqo-names.ts';
import type { ResourceSlice, Tenant } from '../../api/liqo.ts';
import { MAX_SLICES } from '../../api/peering.ts';
import { formatList } from '../../common/text.ts';
import { bytesOf } from '../credentials/base64.ts';
import { verifyCsr } from '../credentials/csr.ts';
import { loginOf } from '../credentials/principals.ts';
import { decideGrant } from '../grants/grants.ts';
import { grantOf, usableResourcesOf, type Grant, type Ledger } from '../grants/ledger.ts';
import type { SliceClass } from '../grants/offer.ts';
import { atLeast, exceeds, type Resources } from '../grants/resources.ts';
import { isTrustedKey, type PeerScope } from '../peers/scope.ts';
import { requiresHandshake } from '../tenants/spec.ts';
import { grantRequestOf, pinnedKeyOf, principalOfSlice } from './copy.ts';

export interface AuthenticationRequest {
  scope: PeerScope;
  copy: ResourceSlice;
  tenant: Tenant;
  /** A Tenant whose cluster ID is the same as the slice's user name. */
  tenantWithSameUser?: Tenant;
  /** The consumer's slices that already have a credential. */
  slicesWithCredential: string[];
}

/** Why the slice gets no credential. The text becomes the detail of its Authentication condition. */
export async function whyAuthenticationDenied(
  request: AuthenticationRequest,
): Promise<string | undefined> {
  const { scope, copy, tenant, tenantWithSameUser, slicesWithCredential } = request;
  const principal = principalOfSlice(copy);
  if (principal.slice.length > MAX_SLICE_NAME_LENGTH) {
    return `the slice's name is longer than ${MAX_SLICE_NAME_LENGTH} characters; shorten it`;
  }
  if (requiresHandshake(tenant) && !pinnedKeyOf(tenant)) {
    return 'the Tenant has no accepted key; finish the handshake';
  }
  const login = loginOf(principal);
  const { flaw, fingerprint } = await verifyCsr(
    bytesOf(copy.spec?.csr),
    login,
    pinnedKeyOf(tenant),
  );
  if (flaw !== undefined) return `spec.csr ${flaw}; remove spec.csr so that Slipway generates one`;
  if (!isTrustedKey(scope, fingerprint)) {
    return `the key ${fingerprint} is not among the provider's trustedKeys`;
  }
  if (tenantWithSameUser?.status?.tenantNamespace) {
    return `the slice's user ${login.user} is another tenant's cluster ID; give the slice another name`;
  }
  if (
    slicesWithCredential.length >= MAX_SLICES &&
    !slicesWithCredential.includes(principal.slice)
  ) {
    return `${principal.consumer} already has ${MAX_SLICES} slices on this provider; delete one`;
  }
  return undefined;
}

export interface GrantSituation {
  scope: PeerScope;
  copy: ResourceSlice;
  sliceClass: SliceClass;
  isCordoned: boolean;
  ledger: Ledger;
  /** What the slice's pods use now. */
  inUse: Resources;
}

export interface GrantPlan {
  /** The ledger entry to write first. It covers the old grant too, since the old quota is still in force. */
  entry?: Grant;
  /** The resources that the quota is to allow. Absent if the slice is denied. */
  resources?: Grant['resources'];
  /** Why the slice gets less than it asked for. The text becomes the detail of its Resources condition. */
  detail?: string;
}

export function planGrant({
  scope,
  copy,
  sliceClass,
  isCordoned,
  ledger,
  inUse,
}: GrantSituation): GrantPlan {
  const principal = principalOfSlice(copy);
  const current = grantOf(ledger, principal);
  if (isCordoned) {
    return {
      entry: current,
      resources: usableResourcesOf(current),
      detail: 'the slice is cordoned, so it gets no new pods or resources',
    };
  }
  const decision = decideGrant({ ...grantRequestOf(copy, sliceClass, scope, ledger), inUse });
  if ('reason' in decision) return { entry: current, detail: decision.message };
  const { resources, shortfalls } = decision;
  return {
    entry: { resources: atLeast(resources, current?.resources ?? {}) },
    resources,
    detail:
      shortfalls.length > 0
        ? `the offer or the class allows only ${formatList(shortfalls)}`
        : undefined,
  };
}

/**
 * Whether someone else has written more into `status.resources` than the ledger grants. Slipway's own
 * status can be ahead of the ledger while a grant shrinks, but only after the inputs have changed.
 */
export function isGrantForged(
  { status }: ResourceSlice,
  grant: Grant | undefined,
  inputsDigest: string,
): boolean {
  if (!status?.resources || !exceeds(status.resources, grant?.resources ?? {})) return false;
  return grant === undefined || status.observedInputs === inputsDigest;
}
