import { isDeepStrictEqual } from 'node:util';
import { isObjectKey } from '../api/fields.ts';
import {
  renews,
  type AuthParams,
  type Renew,
  type ResourceSlice,
  type Tenant,
} from '../api/liqo.ts';
import { digest } from '../digest.ts';
import {
  annotationOf,
  liqoFinalizers,
  originOf,
  peeringMarks,
  type Refusal,
} from '../domain/liqo.ts';
import { conditionsFor, reportIn, type Report } from '../domain/status.ts';
import type { Secret } from '../kube/builtin.ts';
import { showsIssued } from '../peering/issued.ts';
import type { Holder } from '../peering/logins.ts';
import { issuedTo, sliceCopyOf } from '../peering/lookups.ts';
import { siteFor, type Site } from '../peering/site.ts';
import { validityOf } from '../peering/validity.ts';
import type { HubReader, Lifecycle } from './lifecycle.ts';
import {
  AWAITING_PROVIDER,
  consumerOfCopy,
  driftFromCopy,
  gatherOriginal,
  isAnswerCurrent,
  tenantOver,
  type OriginalFacts,
} from './replicated.ts';
import { conditionOf, shakesHands } from './tenant.ts';

export type RenewFacts = OriginalFacts | { role: 'copy'; obstacle?: Refusal; version: string };

/** The identity that a Renew is about, as the provider's own records have it. */
export interface Renewable {
  holder: Holder;
  issued: Secret;
  /** The key that it was issued for. */
  fingerprint?: string;
  /** Absent while the holder's status lags behind the record. */
  authParams?: AuthParams;
}

export const renewLifecycle: Lifecycle<Renew, RenewFacts | undefined, never> = {
  kind: renews,
  finalizers: [liqoFinalizers.replicated],
  isDormant: (facts) => facts?.role === 'copy' || facts?.obstacle !== undefined,

  async gather(renew, hub, home) {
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

  driftIn: async (renew, lookout, home) =>
    originOf(renew) === undefined
      ? driftFromCopy(
          renewLifecycle,
          renew,
          lookout,
          home,
          (copy) =>
            isDeepStrictEqual(copy.status?.authParams, renew.status?.authParams) &&
            renewReport(copy).message === renew.status?.message,
        )
      : undefined,

  toStatus: ({ metadata, status }, report, now) => ({
    ...status,
    conditions: conditionsFor(report, status?.conditions, { ...metadata, now }),
  }),

  lastReport: (renew) => reportIn(renew.status?.conditions),
};

/** What an original says of its copy. */
export function renewReport(copy: Renew): Report {
  const said = isAnswerCurrent(copy) ? reportIn(copy.status?.conditions) : undefined;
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
  provider: HubReader,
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
