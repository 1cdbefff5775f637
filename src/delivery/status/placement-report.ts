// What an Application's report says about its placement and its traits.
import type { PlacementStatus } from '../../api/application.ts';
import type { Report } from '../../api/status.ts';
import { formatList } from '../../common/text.ts';
import { describeUnknownTraits } from '../content/traits/kinds.ts';
import { sharesIn } from '../placement/moves.ts';

export function describePlacementProblem({ problem, refusals = [] }: PlacementStatus): string {
  const causes = formatList(refusals.map(({ cluster, message }) => `${cluster} ${message}`));
  return `${problem}: ${causes || 'the fleet has no cluster for this namespace'}`;
}

export const describeStaysWithData = ({ staysWithData }: PlacementStatus): string =>
  `The replicas stay on ${formatList(staysWithData?.clusters ?? [])}, because their volumes are there and cannot follow them. To move them onto empty volumes, set spec.placement.moveWithoutData`;

/** The report of the delivery, overruled by a problem with the placement or the traits. */
export function withPlacement<Details>(
  delivery: Report<Details>,
  placed: PlacementStatus,
  traitKinds: readonly string[],
): Report<Details> {
  const { problem, leaving, staysWithData } = placed;
  const stalled = (reason: string, message: string): Report<Details> => ({
    ...delivery,
    state: 'Stalled',
    reason,
    message,
  });
  const noting = (note: string): Report<Details> => ({
    ...delivery,
    message: `${delivery.message}. ${note}`,
  });

  if (problem) {
    const message = `${describePlacementProblem(placed)}. Change the spec or the Clusters; status.placement.refusals has the cause for each cluster`;
    return stalled(
      'SchedulerFailed',
      staysWithData ? `${message}. ${describeStaysWithData(placed)}` : message,
    );
  }
  if (staysWithData?.isConflict) {
    return stalled('StaysWithData', `${describeStaysWithData(placed)}. ${delivery.message}`);
  }
  const unknownTraits = describeUnknownTraits(traitKinds);
  if (unknownTraits && delivery.state !== 'Stalled') return stalled('UnknownTrait', unknownTraits);
  if (staysWithData) return noting(describeStaysWithData(placed));
  if (!leaving) return delivery;
  const clusters = formatList([...sharesIn(leaving).keys()]);
  return noting(`Replicas leave ${clusters} once the new ones are healthy`);
}
