import { isDeepStrictEqual } from 'node:util';
import { isObjectKey } from '../../api/fields.ts';
import {
  annotationOf,
  liqoFinalizers,
  originOf,
  peeringMarks,
  type Refusal,
} from '../../api/liqo-names.ts';
import {
  renews,
  type AuthParams,
  type Renew,
  type ResourceSlice,
  type Tenant,
} from '../../api/liqo.ts';
import { reportFromConditions, type Report } from '../../api/status.ts';
import { digest } from '../../common/digest.ts';
import type { Secret } from '../../kube/builtin.ts';
import type { Lifecycle } from '../../runtime/lifecycle.ts';
import type { ObjectReader } from '../../runtime/readers.ts';
import type { Holder } from '../credentials/logins.ts';
import { validityOf } from '../credentials/validity.ts';
import { showsIssued } from '../peers/issued.ts';
import { issuedTo, sliceCopyOf } from '../peers/lookups.ts';
import { siteFor, type Site } from '../peers/site.ts';
import {
  AWAITING_PROVIDER,
  consumerOfCopy,
  driftFromCopy,
  gatherOriginal,
  isAnswerCurrent,
  tenantOver,
  type OriginalInputs,
} from './replicated.ts';
import { conditionOf, shakesHands } from './tenant.ts';

export type RenewInputs = OriginalInputs | { role: 'copy'; obstacle?: Refusal; version: string };

/** The identity that a Renew is about, as the provider's own records have it. */
export interface Renewable {
  holder: Holder;
  issued: Secret;
  /** The key that it was issued for. */
  fingerprint?: string;
  /** Absent while the holder's status lags behind the record. */
  authParams?: AuthParams;
}

export const renewLifecycle: Lifecycle<Renew, RenewInputs | undefined, never> = {
  kind: renews,
  finalizers: [liqoFinalizers.replicated],
  needsNoFinalizer: (inputs) => inputs?.role === 'copy' || inputs?.obstacle !== undefined,

  async readInputs(renew, hub, home) {
    const consumer = originOf(renew);
    if (consumer === undefined) return gatherOriginal(renew, hub, home);
    const site = await siteFor(renew, { consumer }, hub, home);
    if (!site) return undefined;
    const found = await renewableFor(renew, site, home.member);
    if ('reason' in found) return { role: 'copy', obstacle: found, version: '' };
    const marks = [peeringMarks.renewalAsked, peeringMarks.renewalServed].map((mark) =>
      annotationOf(found.issued, mark),
    );
    return { role: 'copy', version: digest([found.authParams, marks]) };
  },

  findDrift: async (renew, caches, home) =>
    originOf(renew) === undefined
      ? driftFromCopy(
          renewLifecycle,
          renew,
          caches,
          home,
          (copy) =>
            isDeepStrictEqual(copy.status?.authParams, renew.status?.authParams) &&
            renewReport(copy).message === renew.status?.message,
        )
      : undefined,

  toStatus: ({ status }) => status,
};

/** What an original says of its copy. */
export function renewReport(copy: Renew): Report {
  const said = isAnswerCurrent(copy) ? reportFromConditions(copy.status?.conditions) : undefined;
  if (said?.state === 'Stalled' || said?.state === 'NotReady') {
    return { state: 'NotReady', reason: 'Refused', message: `The provider says: ${said.message}` };
  }
  return copy.status?.authParams
    ? { state: 'Ready', reason: 'Answered', message: 'The provider has answered' }
    : AWAITING_PROVIDER;
}

/** Neither the type nor the slice is taken on trust: each must be an identity that was issued here. */
export async function renewableFor(
  renew: Renew,
  site: Site,
  provider: ObjectReader,
): Promise<Renewable | Refusal> {
  const { tenant, obstacle } = await tenantOver(renew, site, provider);
  if (!tenant) return obstacle;
  if (conditionOf(tenant) === 'Drained') {
    return {
      reason: 'TenantDrained',
      message: 'Its Tenant is drained; the provider must set it to Active',
    };
  }
  const { namespace } = renew.metadata;
  const { identityType, resourceSliceRef } = renew.spec ?? {};
  const consumer = consumerOfCopy(renew);
  const slice = identityType === 'ResourceSlice' ? resourceSliceRef?.name : undefined;
  let owner: Tenant | ResourceSlice | undefined;
  if (identityType === 'ControlPlane' && shakesHands(tenant)) owner = tenant;
  if (slice && isObjectKey({ name: slice })) {
    owner = await sliceCopyOf(provider, { consumer, slice }, namespace);
  }
  const holder = { consumer, slice };
  const issued = owner && (await issuedTo(provider, holder, namespace));
  if (!owner || !issued) {
    return {
      reason: 'UnknownIdentity',
      message:
        'It names no identity that was issued here; set spec.identityType to ControlPlane, or to ResourceSlice with spec.resourceSliceRef',
    };
  }
  const shown = owner.status?.authParams;
  const fingerprint =
    validityOf(issued.data?.certificate)?.fingerprint ?? tenant.status?.keyFingerprint;
  return {
    holder,
    issued,
    fingerprint,
    authParams: showsIssued(shown, issued) ? shown : undefined,
  };
}
