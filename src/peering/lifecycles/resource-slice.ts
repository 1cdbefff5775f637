import { isDeepStrictEqual } from 'node:util';
import {
  annotationOf,
  isSwitchedOn,
  liqoAnnotations,
  liqoFinalizers,
  liqoNames,
  originOf,
  type Refusal,
} from '../../api/liqo-names.ts';
import { identities, resourceSlices, type ResourceSlice, type Tenant } from '../../api/liqo.ts';
import { annotations } from '../../api/names.ts';
import type { Report } from '../../api/status.ts';
import { digest } from '../../common/digest.ts';
import type { Lifecycle } from '../../runtime/lifecycle.ts';
import type { ObjectReader } from '../../runtime/readers.ts';
import type { Holder } from '../credentials/logins.ts';
import { exceeds } from '../grants/grants.ts';
import { classOf, decideOn, entryOf, offerOf, readLedger } from '../grants/ledger.ts';
import { answerIn, isAccepted, reportOnVerdicts } from '../grants/slice-status.ts';
import { issuanceVersion, showsIssued } from '../peers/issued.ts';
import { issuedTo } from '../peers/lookups.ts';
import { siteFor, siteOf, type Site } from '../peers/site.ts';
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

export interface CopyInputs {
  role: 'copy';
  /** Why it gets no answer yet. */
  obstacle?: Refusal;
  isDrained: boolean;
  usesIam: boolean;
  version: string;
}

export type SliceInputs = (OriginalInputs & { isComplete: boolean }) | CopyInputs;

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

export const sliceLifecycle: Lifecycle<ResourceSlice, SliceInputs | undefined, never> = {
  kind: resourceSlices,
  finalizers: [liqoFinalizers.replicated],
  needsNoFinalizer: (inputs) => inputs?.obstacle !== undefined,
  waitsForDate: (slice) =>
    originOf(slice) !== undefined &&
    slice.status?.renewsAt !== undefined &&
    slice.status.phase !== 'Stalled',

  async readInputs(slice, hub, home) {
    const consumer = originOf(slice);
    if (consumer === undefined) {
      const inputs = await gatherOriginal(slice, hub, home);
      const { csr, consumerClusterID, providerClusterID } = slice.spec ?? {};
      return (
        inputs && { ...inputs, isComplete: Boolean(csr && consumerClusterID && providerClusterID) }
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

  async findDrift(slice, caches, home) {
    if (originOf(slice) === undefined) {
      return driftFromCopy(sliceLifecycle, slice, caches, home, (copy) =>
        reflects(slice, copy, home.member),
      );
    }
    const site = await siteOf(caches.hub, home);
    return site && driftFromRecords(slice, site, home.member);
  },

  hasOwnConditions: true,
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
  consumer: ObjectReader,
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
  provider: ObjectReader,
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
