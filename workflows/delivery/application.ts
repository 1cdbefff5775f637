import type { PlacementStatus } from '../../src/api/application.ts';
import type { Report } from '../../src/api/status.ts';
import { isShortOfRoom } from '../../src/delivery/placement/choice.ts';
import { withPlacement } from '../../src/delivery/status/placement-report.ts';
import type { DeliveryDetails } from '../../src/delivery/status/summary.ts';
import type { SyncResults } from '../../src/delivery/sync/sync-result.ts';
import type { Subject } from '../../temporal/contract.ts';
import { startOver } from '../runtime/failures.ts';
import { runLifecycle, type Pass } from '../runtime/lifecycle.ts';
import { localActivity, memberActivity } from './activities.ts';
import { deliver, withdraw } from './delivery.ts';

/** Nothing announces that room has become free. */
const MEASURE_AGAIN_MS = 15_000;
/** The worker's clock may be behind Temporal's. */
const SOONEST_REVIEW_MS = 1000;

/** Chooses clusters for a workload, and keeps it running there. */
export const application = (subject: Subject<'Application'>): Promise<void> =>
  runLifecycle(subject, { converge: run, finalize: withdraw });

async function run(pass: Pass<'Application'>): Promise<Report<DeliveryDetails>> {
  const { precondition, inputs } = pass;
  const placed =
    (await localActivity('Choose clusters').place(precondition)) ??
    (await memberActivity('Measure free capacity, and choose clusters').measureAndPlace(
      precondition,
    ));

  async function makeWay(results: SyncResults): Promise<void> {
    if (!placed.arriving?.every((name) => results[name]?.outcome === 'Delivered')) return;
    // The record of finished Jobs must reach their new clusters before the old ones are forgotten.
    await pass.progress('Moving', 'The new replicas are healthy', { results });
    await localActivity('Let the old replicas go').finishMove(precondition, placed.basis);
    throw startOver();
  }

  const startOverAt = reviewTimeOf(placed);
  const delivery = await deliver(pass, { startOverAt, onNews: makeWay });
  const reviewAt = Math.min(startOverAt, delivery.reviewAt ?? Infinity);
  return {
    ...delivery,
    ...withPlacement(placed, delivery, inputs.unknownTraits),
    reviewAt: reviewAt < Infinity ? reviewAt : undefined,
  };
}

const reviewTimeOf = (placed: PlacementStatus): number =>
  Math.min(
    placed.reviewAt
      ? Math.max(Date.parse(placed.reviewAt), Date.now() + SOONEST_REVIEW_MS)
      : Infinity,
    isShortOfRoom(placed) ? Date.now() + MEASURE_AGAIN_MS : Infinity,
  );
