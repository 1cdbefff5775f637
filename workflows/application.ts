import type { Placed } from '../src/api/application.ts';
import { sayPlacement } from '../src/domain/application-status.ts';
import type { Verdicts } from '../src/domain/delivery-plan.ts';
import type { DeliveryDetails } from '../src/domain/delivery-status.ts';
import { isShortOfRoom } from '../src/domain/placement.ts';
import type { Report } from '../src/domain/status.ts';
import type { Subject } from '../temporal/contract.ts';
import { deliver, withdraw } from './delivery.ts';
import { startOver } from './failures.ts';
import { runLifecycle, type Pass } from './lifecycle.ts';
import { onMember, quickly } from './steps.ts';

/** Nothing announces that room has become free. */
const MEASURE_AGAIN_MS = 15_000;
/** The worker's clock may be behind Temporal's. */
const SOONEST_REVIEW_MS = 1000;

/** Chooses clusters for a workload, and keeps it running there. */
export const application = (subject: Subject<'Application'>): Promise<void> =>
  runLifecycle(subject, { converge: run, finalize: withdraw });

async function run(pass: Pass<'Application'>): Promise<Report<DeliveryDetails>> {
  const { ticket, facts } = pass;
  const placed =
    (await quickly('Choose clusters').place(ticket)) ??
    (await onMember('Measure free capacity, and choose clusters').measureAndPlace(ticket));

  async function makeWay(verdicts: Verdicts): Promise<void> {
    if (!placed.arriving?.every((name) => verdicts[name]?.outcome === 'Delivered')) return;
    // The record of finished Jobs must reach their new clusters before the old ones are forgotten.
    await pass.progress('Moving', 'The new replicas are healthy', { verdicts });
    await quickly('Let the old replicas go').finishMove(ticket, placed.basis);
    throw startOver();
  }

  const startOverAt = reviewTimeOf(placed);
  const delivery = await deliver(pass, { startOverAt, onNews: makeWay });
  const reviewAt = Math.min(startOverAt, delivery.reviewAt ?? Infinity);
  return {
    ...delivery,
    ...sayPlacement(placed, delivery, facts.unknownTraits),
    reviewAt: reviewAt < Infinity ? reviewAt : undefined,
  };
}

const reviewTimeOf = (placed: Placed): number =>
  Math.min(
    placed.reviewAt
      ? Math.max(Date.parse(placed.reviewAt), Date.now() + SOONEST_REVIEW_MS)
      : Infinity,
    isShortOfRoom(placed) ? Date.now() + MEASURE_AGAIN_MS : Infinity,
  );
