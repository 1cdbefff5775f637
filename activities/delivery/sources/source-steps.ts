// The steps that come before the delivery of a Distribution that has `source` or `secretsFrom`.
import type { PinnedRevision } from '../../../src/api/source.ts';
import { required, Stalled, throwSuperseded, type Problem } from '../../../src/common/failures.ts';
import {
  afterFailure,
  afterFetch,
  afterPin,
  withoutUnused,
  withSourceStatus,
  type Fetched,
} from '../../../src/delivery/intent/source-status.ts';
import type { DistributionInputs } from '../../../src/delivery/lifecycles/distribution/inputs.ts';
import { readAccessDigest } from '../../../src/delivery/lifecycles/distribution/source-inputs.ts';
import { inputsDespiteInvalidSpec } from '../../../src/delivery/lifecycles/shared/invalid-spec.ts';
import { describeSource } from '../../../src/delivery/sources/address.ts';
import { fetchSource } from '../../../src/delivery/sources/fetch/fetch-source.ts';
import { packRenders } from '../../../src/delivery/sources/pins/renders.ts';
import {
  pinnedSpecDigestOf,
  sourceRequestsOf,
} from '../../../src/delivery/sources/pins/requests.ts';
import { usesLookup } from '../../../src/delivery/sources/render/lookup.ts';
import { fetchArchive, packArchive } from '../../../src/delivery/sources/store/archive.ts';
import { toContent } from '../../../src/delivery/sources/store/stored-json.ts';
import { senderOf } from '../../../src/delivery/sync/rights.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import { cancellation } from '../../runtime/boundary.ts';
import type { DeliveryDependencies } from '../dependencies.ts';
import { renderNewPin } from './new-pin.ts';
import { renderLate } from './render-late.ts';
import {
  attemptOf,
  clustersToRenderFor,
  findDueRenders,
  findPinRequests,
  isSameSourceStatus,
  needsFetch,
  readSourceScope,
  tidiedSourceStatus,
  withoutWaitingClusters,
} from './source-work.ts';
import { contentStoreOf, withSourceWriter, type SourceWriter } from './source-writer.ts';

type Step = Precondition<'Distribution'>;

export interface SourcePlan {
  /** The pass's inputs, with the problem that the source has now. */
  inputs: DistributionInputs;
  /** Set if the spec has to be pinned. Nothing else is planned until it has been. */
  pin?: {
    /** Names the source in the steps. Undefined if there is only `secretsFrom`. */
    source?: string;
    /** Set if the source has to be fetched first: the digest of the Repositories before that. */
    access?: string;
    /** Nothing has been reported about the Distribution yet. */
    isFirst: boolean;
  };
  /** Some clusters lack the output of a revision that they may be given. */
  needsRender: boolean;
  needsTidying: boolean;
}

export const sourceActivities = (dependencies: DeliveryDependencies) => ({
  planSource: async (precondition: Step): Promise<SourcePlan> => {
    const scope = await readSourceScope(dependencies, precondition);
    const { live } = scope;
    const inputs = await inputsDespiteInvalidSpec(live, scope.inputs);
    const requests = await findPinRequests(dependencies, scope);
    if (requests) {
      const fetches = await needsFetch(dependencies, scope, requests);
      const pin = {
        source: live.spec.source && describeSource(live.spec.source),
        access: fetches ? await readAccessDigest(dependencies.hub) : undefined,
        isFirst: !live.status?.phase,
      };
      return { inputs, pin, needsRender: false, needsTidying: false };
    }
    return {
      inputs,
      needsRender: (await findDueRenders(dependencies, scope)).length > 0,
      needsTidying: !isSameSourceStatus(await tidiedSourceStatus(scope), live.status?.source),
    };
  },

  /** Downloads the source, and stores its files. Status names them only once `pinSource` has run. */
  async fetchSource(precondition: Step): Promise<Fetched> {
    const { hub, adminNamespaces } = dependencies;
    const { live, inputs } = await readSourceScope(dependencies, precondition);
    const { fetch } = sourceRequestsOf(live, inputs.source ?? throwSuperseded());
    const sender = senderOf(precondition.namespace, adminNamespaces);
    const source = required(live.spec.source, 'spec.source');
    const tree = await fetchSource(source, { hub, sender, signal: cancellation() });
    const archive = await contentStoreOf(dependencies, precondition).hold(packArchive(tree));
    return { request: required(fetch, 'the request'), version: tree.version, archive };
  },

  /** Renders the spec for its targets, and makes it the current content. If that throws, the earlier content stays. */
  pinSource: (precondition: Step, fetched?: Fetched): Promise<void> =>
    withSourceWriter(dependencies, precondition, (writer) =>
      pinSpec(dependencies, precondition, writer, fetched),
    ),

  /** `access` is set if the fetch failed, and `fetched` if a later step did. */
  recordSourceFailure: (
    precondition: Step,
    { reason, message }: Problem,
    { access, fetched }: { access?: string; fetched?: Fetched },
  ): Promise<void> =>
    withSourceWriter(dependencies, precondition, ({ commit }) =>
      commit((scope) =>
        afterFailure(afterFetch(scope.stored, fetched), {
          reason,
          message,
          access,
          spec: pinnedSpecDigestOf(scope.live.spec),
          request: attemptOf(scope, access !== undefined),
        }),
      ),
    ),

  /** A cluster that this leaves without its output tries again by itself, and shows the cause. */
  async renderForNewClusters(precondition: Step): Promise<void> {
    const scope = await readSourceScope(dependencies, precondition);
    for (const due of await findDueRenders(dependencies, scope)) {
      await renderLate(dependencies, precondition, due).catch((error: unknown) => {
        if (!(error instanceof Stalled)) throw error;
      });
    }
  },

  tidySource: (precondition: Step): Promise<void> =>
    withSourceWriter(dependencies, precondition, ({ commit }) => commit(tidiedSourceStatus)),
});

async function pinSpec(
  dependencies: DeliveryDependencies,
  precondition: Step,
  { store, signal, commit }: SourceWriter,
  justFetched: Fetched | undefined,
): Promise<void> {
  const scope = await readSourceScope(dependencies, precondition);
  const { live, fleet } = scope;
  const requests = await findPinRequests(dependencies, scope);
  if (!requests) return;
  const fetched = live.spec.source && (justFetched ?? scope.stored.fetched);
  // A step of an earlier run may have discarded the files before status named them. The next pass fetches them again.
  const archived = fetched && {
    sha256: fetched.archive,
    tree: (await fetchArchive(dependencies.hub, fetched.archive)) ?? throwSuperseded(),
  };

  // The new pin is new content for every cluster, even for those that hold the present one.
  const unpinned = withSourceStatus(live, { ...scope.stored, pin: undefined });
  const usable = clustersToRenderFor(dependencies, live, fleet);
  const clusters = await withoutWaitingClusters(scope.reader, unpinned, usable);
  const { rendering } = await renderNewPin(dependencies, live, archived, clusters, signal);
  const revision: PinnedRevision = {
    version: fetched?.version,
    archive: fetched?.archive,
    pin: await store.hold(toContent(rendering.pin)),
    renders: archived && (await store.hold(packRenders(rendering.id, rendering.renders))),
  };
  const looksUp =
    (archived && rendering.pin.chart && (await usesLookup(archived.tree))) || undefined;
  await commit((now) => {
    const details = { request: requests.pin, usesLookup: looksUp };
    const pinned = afterPin(now.live, afterFetch(now.stored, justFetched), revision, details);
    return withoutUnused(withSourceStatus(now.live, pinned));
  });
}
