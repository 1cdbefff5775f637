import { originOf, replicationLabelsFor } from '../../../src/api/liqo-names.ts';
import { resourceSlices, type ResourceSlice } from '../../../src/api/liqo.ts';
import { annotations } from '../../../src/api/names.ts';
import type { PeeredSlice, Peering } from '../../../src/api/peering.ts';
import { Stalled, throwSuperseded } from '../../../src/common/failures.ts';
import { retryOnConflict } from '../../../src/kube/errors.ts';
import { keyText } from '../../../src/kube/objects.ts';
import { DEFAULT_CLASS } from '../../../src/peering/grants/offer.ts';
import {
  isCreatedBy,
  ownerLabelOf,
  retryAnnotationOf,
} from '../../../src/peering/peerings/marks.ts';
import { observeSlices, withFingerprint } from '../../../src/peering/peerings/observed-state.ts';
import {
  toGrantReport,
  toPeeredSlice,
  toSlicesReport,
} from '../../../src/peering/peerings/status.ts';
import { fetchControlPlaneIdentity, listOriginals } from '../../../src/peering/peers/lookups.ts';
import { sliceLifecycle } from '../../../src/peering/slices/lifecycle.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import type { MemberDependencies } from '../../members/dependencies.ts';
import { createOrUpdate } from '../common/writes.ts';
import { NO_RIGHTS } from '../replication/originals.ts';
import { checkInputsObserved, waitForAnswer, type PartResult } from './answers.ts';
import { loadPeeringContext, type PeeringContext } from './context.ts';
import {
  checkSliceNameIsFree,
  deleteMapsOfRemovedSlices,
  placeAndTrySlice,
} from './liqo-consumer.ts';

type SliceRequest = NonNullable<Peering['spec']['slices']>[number];

export type SlicesResult = PartResult & { slices: PeeredSlice[] };

export const applySlicesActivities = (dependencies: MemberDependencies) => ({
  async applySlices(precondition: Precondition<'Peering'>): Promise<SlicesResult> {
    const context = await loadPeeringContext(dependencies, precondition);
    const { peering, consumer, provider } = context;
    const wanted = peering.spec.slices ?? [];
    const runsLiqo = consumer.answeredBy === 'Liqo';
    const identity =
      (await fetchControlPlaneIdentity(consumer.member, provider.clusterID)) ?? throwSuperseded();
    for (const { metadata } of await listOwnSlices(context)) {
      const isWanted = wanted.some(({ name }) => name === metadata.name);
      if (!isWanted) await consumer.member.delete(resourceSlices, metadata);
    }
    if (runsLiqo) await deleteMapsOfRemovedSlices(context);
    for (const request of wanted) {
      await retryOnConflict(() => writeSlice(context, request, identity.metadata.namespace));
    }

    const answered = await waitForAnswer({
      fetch: () => observeSlices(context, peering),
      toReport: (slices) => toSlicesReport(slices, runsLiqo ? toGrantReport : undefined),
      async checkCurrent() {
        const live = (await listOwnSlices(context)).filter(
          ({ metadata }) => !metadata.deletionTimestamp,
        );
        const checks = live.map((slice) =>
          checkInputsObserved(dependencies.reader, consumer, sliceLifecycle, slice),
        );
        return (await Promise.all(checks)).every(Boolean);
      },
    });
    const observed = runsLiqo
      ? withFingerprint(
          await Promise.all(
            answered.slices.map((slice) => placeAndTrySlice(dependencies.hub, context, slice)),
          ),
        )
      : answered;
    return {
      report: toSlicesReport(observed),
      fingerprint: observed.fingerprint,
      slices: observed.slices.map(toPeeredSlice),
    };
  },
});

async function listOwnSlices({
  peering,
  consumer,
  provider,
}: PeeringContext): Promise<ResourceSlice[]> {
  const originals = await listOriginals(consumer.member, resourceSlices, provider.clusterID);
  return originals.filter((slice) => isCreatedBy(peering, slice));
}

async function writeSlice(
  { peering, consumer, provider }: PeeringContext,
  request: SliceRequest,
  namespace: string,
): Promise<void> {
  const key = { namespace, name: request.name };
  const existing = await consumer.member.get(resourceSlices, key);
  if (existing && originOf(existing)) {
    throw new Stalled(
      'NameTaken',
      `${provider.name} has a slice ${request.name} on ${consumer.name}, and the two directions share a namespace; give this slice another name`,
    );
  }
  if (!existing && consumer.answeredBy === 'Liqo') await checkSliceNameIsFree(consumer, key);
  if (existing?.metadata.deletionTimestamp) {
    throw new Error(`ResourceSlice ${keyText(key)} is still being deleted`);
  }
  // The credential has just worked. A slice that found no rights is told to retry, as "slipway retry" would tell it.
  const needsRetry = existing?.status?.reason === NO_RIGHTS.reason;
  await createOrUpdate(consumer.member, resourceSlices, existing, {
    metadata: {
      ...key,
      labels: { ...replicationLabelsFor(provider.clusterID), ...ownerLabelOf(peering) },
      annotations: needsRetry
        ? { [annotations.retry]: new Date().toISOString() }
        : retryAnnotationOf(peering),
    },
    spec: {
      ...existing?.spec,
      consumerClusterID: consumer.clusterID,
      providerClusterID: provider.clusterID,
      class: request.class ?? DEFAULT_CLASS,
      resources: request.resources,
    },
  });
}
