import { isDeepStrictEqual } from 'node:util';
import { identities, resourceSlices, type ResourceSlice, type Tenant } from '../api/liqo.ts';
import { digest } from '../digest.ts';
import { exceeds } from '../domain/grants.ts';
import {
  annotationOf,
  isSwitchedOn,
  liqoAnnotations,
  liqoFinalizers,
  liqoNames,
  originOf,
  type Refusal,
} from '../domain/liqo.ts';
import { annotations } from '../domain/names.ts';
import type { Report } from '../domain/status.ts';
import { issuanceVersion, showsIssued } from '../peering/issued.ts';
import { classOf, decideOn, entryOf, offerOf, readLedger } from '../peering/ledger.ts';
import type { Holder } from '../peering/logins.ts';
import { issuedTo } from '../peering/lookups.ts';
import { siteFor, siteOf, type Site } from '../peering/site.ts';
import { answerIn, isAccepted, reportOnVerdicts } from '../peering/slice-status.ts';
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

export interface CopyFacts {
  role: 'copy';
  /** Why it gets no answer yet. */
  obstacle?: Refusal;
  isDrained: boolean;
  usesIam: boolean;
  version: string;
}

export type SliceFacts = (OriginalFacts & { isComplete: boolean }) | CopyFacts;

export const holderOf = (copy: ResourceSlice): Required<Holder> => ({
  consumer: consumerOfCopy(copy),
  slice: copy.metadata.name,
});

export const isCordoned = (copy: ResourceSlice, tenant: Tenant): boolean =>
  conditionOf(tenant) === 'Cordoned' || isSwitchedOn(annotationOf(copy, liqoAnnotations.cordon));

const NO_REQUEST: Refusal = {
  reason: 'AwaitingRequest',
  message: 'Waiting for the consumer to fill in spec.csr',
};

export const sliceLifecycle: Lifecycle<ResourceSlice, SliceFacts | undefined, never> = {
  kind: resourceSlices,
  finalizers: [liqoFinalizers.replicated],
  isDormant: (facts) => facts?.obstacle !== undefined,
  awaitsDate: (slice) =>
    originOf(slice) !== undefined &&
    slice.status?.renewsAt !== undefined &&
    slice.status.phase !== 'Stalled',

  async gather(slice, hub, home) {
    const consumer = originOf(slice);
    if (consumer === undefined) {
      const facts = await gatherOriginal(slice, hub, home);
      const { csr, consumerClusterID, providerClusterID } = slice.spec ?? {};
      return (
        facts && { ...facts, isComplete: Boolean(csr && consumerClusterID && providerClusterID) }
      );
    }
    const site = await siteFor(slice, { consumer }, hub, home);
    if (!site) return undefined;
    const holder = holderOf(slice);
    const [{ tenant, obstacle }, issued] = await Promise.all([
      tenantOver(slice, site, home.member),
      issuedTo(home.member, holder, slice.metadata.namespace),
    ]);
    return {
      role: 'copy',
      obstacle: obstacle ?? (slice.spec?.csr ? undefined : NO_REQUEST),
      isDrained: tenant !== undefined && conditionOf(tenant) === 'Drained',
      usesIam: site.settings.eks !== undefined,
      version: digest([
        tenant && [
          conditionOf(tenant),
          isCordoned(slice, tenant),
          shakesHands(tenant),
          tenant.spec?.proxyURL,
          tenant.status?.keyFingerprint,
          annotationOf(tenant, annotations.retry),
        ],
        offerOf(site),
        await issuanceVersion(hub, site, holder, issued),
      ]),
    };
  },

  async driftIn(slice, lookout, home) {
    if (originOf(slice) === undefined) {
      return driftFromCopy(sliceLifecycle, slice, lookout, home, (copy) =>
        reflects(slice, copy, home.member),
      );
    }
    const site = await siteOf(lookout.hub, home);
    return site && driftFromRecords(slice, site, home.member);
  },

  toStatus: ({ status }, { state, reason }) => ({ ...status, phase: state, reason }),

  lastReport: ({ status }) =>
    status?.phase && {
      state: status.phase,
      reason: status.reason ?? '',
      message: status.message ?? '',
    },
};

/** What an original says of its copy. */
export const sliceReport = (copy: ResourceSlice): Report =>
  (isAnswerCurrent(copy) && reportOnVerdicts(copy)) || AWAITING_PROVIDER;

async function reflects(
  original: ResourceSlice,
  copy: ResourceSlice,
  consumer: HubReader,
): Promise<boolean> {
  const { name, namespace } = original.metadata;
  const identity = await consumer.get(identities, {
    namespace,
    name: liqoNames.sliceIdentity(name),
  });
  return (
    isDeepStrictEqual(answerIn(original), answerIn(copy)) &&
    sliceReport(copy).message === original.status?.message &&
    (!isAccepted(copy, 'Authentication') ||
      isDeepStrictEqual(identity?.spec?.authParams, copy.status?.authParams))
  );
}

/** A status that says something else than the provider's records, or a grant that could now be larger. */
async function driftFromRecords(
  copy: ResourceSlice,
  site: Site,
  provider: HubReader,
): Promise<string | undefined> {
  const holder = holderOf(copy);
  const { metadata, status } = copy;
  const [ledger, issued, { tenant }] = await Promise.all([
    readLedger(provider, site),
    issuedTo(provider, holder, metadata.namespace),
    tenantOver(copy, site, provider),
  ]);
  if (!tenant || !copy.spec?.csr) return undefined;
  const entry = ledger.grants.get(entryOf(holder));
  const granted = entry?.suspended ? undefined : entry?.resources;
  const isAuthenticated = isAccepted(copy, 'Authentication');
  const isOurs = classOf(site, copy) !== undefined;
  const decision =
    isOurs && isAuthenticated && conditionOf(tenant) === 'Active' && !isCordoned(copy, tenant)
      ? decideOn(site, copy, holder, ledger)
      : undefined;
  const differences = {
    credential: isAuthenticated && !showsIssued(status?.authParams, issued),
    grant:
      isOurs &&
      (!isDeepStrictEqual(status?.resources, granted) ||
        isAccepted(copy, 'Resources') !== Boolean(granted)),
    room: decision && 'resources' in decision && exceeds(decision.resources, granted ?? {}),
  };
  return Object.values(differences).some(Boolean)
    ? digest([
        differences,
        [copy, issued, ledger.stored].map((object) => object?.metadata.resourceVersion),
      ])
    : undefined;
}
