import type { PlacementStatus } from '../../src/api/application.ts';
import type { Report } from '../../src/api/status.ts';
import { RoomBackoff } from '../../src/delivery/placement/room-backoff.ts';
import { withPlacement } from '../../src/delivery/status/placement-report.ts';
import type { DeliveryDetails } from '../../src/delivery/status/summary.ts';
import type { SyncResults } from '../../src/delivery/sync/sync-result.ts';
import type { Subject } from '../../temporal/contract.ts';
import {
  mustStartOver,
  runLifecycle,
  START_OVER,
  type Pass,
  type StartOver,
} from '../runtime/lifecycle.ts';
import { localActivity, memberActivity } from './activities.ts';
import { deliver, withdraw } from './delivery.ts';
import { reportingSpecProblem } from './invalid-spec.ts';

type ApplicationPass = Pass<'Application'>;

/** The worker's clock may be behind Temporal's. Without a least delay, passes would spin until it caught up. */
const MIN_REVIEW_DELAY_MS = 1000;

/** Chooses clusters for a workload, and keeps it running there. */
export function application(subject: Subject<'Application'>): Promise<void> {
  const backoff = new RoomBackoff();
  const converge = reportingSpecProblem<'Application'>((pass) => placeAndDeliver(pass, backoff));
  return runLifecycle(subject, { converge, finalize: withdraw });
}

async function placeAndDeliver(
  pass: ApplicationPass,
  backoff: RoomBackoff,
): Promise<Report<DeliveryDetails> | StartOver> {
  const placed = await place(pass);
  const placeAgainAt = reviewTimeOf(placed, backoff);
  const delivery = await deliver(pass, {
    startOverAt: placeAgainAt,
    afterSync: (results) => finishMoveIfHealthy(pass, placed, results),
  });
  if (mustStartOver(delivery)) return delivery;
  const wakeAt = Math.min(placeAgainAt, delivery.wakeAt ?? Infinity);
  return {
    ...withPlacement(delivery, placed, pass.inputs.traitKinds),
    wakeAt: wakeAt < Infinity ? wakeAt : undefined,
  };
}

async function place({ precondition }: ApplicationPass): Promise<PlacementStatus> {
  const placed = await localActivity('Choose clusters').place(precondition);
  if (placed) return placed;
  return memberActivity('Measure free capacity, and choose clusters').measureAndPlace(precondition);
}

/** Once the new replicas of a move are healthy, drops the old ones from the placement. The next pass removes them. */
async function finishMoveIfHealthy(
  pass: ApplicationPass,
  { arriving, basis }: PlacementStatus,
  results: SyncResults,
): Promise<StartOver | undefined> {
  if (!arriving?.every((name) => results[name]?.outcome === 'Delivered')) return undefined;
  // The record of finished Jobs must reach their new clusters before the old ones are forgotten.
  await pass.progress('Moving', 'The new replicas are healthy', { results });
  await localActivity('Finish the move').finishMove(pass.precondition, basis);
  return START_OVER;
}

/** When the placement must be decided again, or Infinity if only a change of the inputs calls for that. */
function reviewTimeOf(placed: PlacementStatus, backoff: RoomBackoff): number {
  const now = Date.now();
  const recorded = placed.reviewAt
    ? Math.max(Date.parse(placed.reviewAt), now + MIN_REVIEW_DELAY_MS)
    : Infinity;
  return Math.min(recorded, backoff.nextMeasureAt(placed, now));
}
