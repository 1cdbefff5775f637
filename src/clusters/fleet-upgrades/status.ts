import type { FleetUpgrade } from '../../api/fleet-upgrade.ts';
import type { Report } from '../../api/status.ts';
import { acceptedGates } from '../../runtime/stages/gates.ts';
import { attemptOf } from './controls.ts';

type Status = NonNullable<FleetUpgrade['status']>;

/** The fields of status that the workflow reports. */
export type FleetProgress = Pick<
  Status,
  'phase' | 'passed' | 'stage' | 'step' | 'soakingSince' | 'waitingFor' | 'cause' | 'clusters'
>;

export interface FleetEnding extends Pick<Status, 'stage' | 'cause'> {
  phase: 'Complete' | 'Failed';
}

const isCurrentAttempt = (upgrade: FleetUpgrade): boolean =>
  upgrade.status?.attempt === attemptOf(upgrade);

/** How the current attempt ended, if it has. */
export function endingOf(upgrade: FleetUpgrade): FleetEnding | undefined {
  const { phase, stage, cause } = upgrade.status ?? {};
  const hasEnded = phase === 'Complete' || phase === 'Failed';
  return hasEnded && isCurrentAttempt(upgrade) ? { phase, stage, cause } : undefined;
}

/** The progress to resume from. A new version starts at the first stage, and a new attempt restarts every deadline. */
export function recordedProgressOf(upgrade: FleetUpgrade): FleetProgress {
  const { version, passed, stage, soakingSince, clusters = [] } = upgrade.status ?? {};
  if (version !== upgrade.spec.version) return {};
  const withDeadline = isCurrentAttempt(upgrade) ? clusters.filter(({ since }) => since) : [];
  return { passed, stage, soakingSince, clusters: withDeadline };
}

export function toFleetUpgradeStatus(
  upgrade: FleetUpgrade,
  { details }: Report<FleetProgress>,
): Status {
  const { spec, status } = upgrade;
  const gates = acceptedGates(status?.gates, { stages: spec.stages });
  // A pause or a problem keeps the progress, but the phase of an earlier attempt would mislead.
  if (!details) {
    return { ...status, gates, phase: isCurrentAttempt(upgrade) ? status?.phase : undefined };
  }
  return {
    ...details,
    version: spec.version,
    attempt: attemptOf(upgrade),
    approvals: status?.approvals,
    rejections: status?.rejections,
    gates,
  };
}
