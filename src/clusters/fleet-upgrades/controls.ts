// The controls of a FleetUpgrade: approvals, retries and skips.
import type { FleetUpgrade } from '../../api/fleet-upgrade.ts';
import { annotations } from '../../api/names.ts';
import type { StageSpec } from '../../api/rollout.ts';
import { digest } from '../../common/digest.ts';
import { controlsOf } from '../../runtime/stages/controls.ts';
import { withGatesInForce } from '../../runtime/stages/gates.ts';

/** The value of `status.attempt`. An upgrade that has ended runs again when this changes. */
export const attemptOf = ({ metadata: { annotations: given }, spec }: FleetUpgrade): string =>
  digest([spec, given?.[annotations.retry], given?.[annotations.skip]]);

/** The clusters and soaks that are skipped for the current `spec.version`. */
export function skipsOf({ metadata, spec }: FleetUpgrade): string[] {
  const prefix = `${spec.version}/`;
  return controlsOf(metadata)
    .skips.filter((skip) => skip.startsWith(prefix))
    .map((skip) => skip.slice(prefix.length));
}

/** The stages that are approved for the current `spec.version`. */
export const approvedStagesOf = ({ spec, status }: FleetUpgrade): string[] =>
  (status?.approvals ?? [])
    .filter(({ version }) => version === spec.version)
    .map(({ stage }) => stage)
    .sort();

/** The stages that apply. They are `spec.stages`, unless an edit that weakens a gate waits for an approver. */
export const stagesInForceOf = ({ spec, status }: FleetUpgrade): StageSpec[] =>
  withGatesInForce(status?.gates, { stages: spec.stages })?.stages ?? [];
