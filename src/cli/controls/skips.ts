import { formatList } from '../../common/text.ts';
import { soakOf } from '../../runtime/stages/controls.ts';
import { targetError, type Target } from '../hub/targets.ts';

/** The part of the status that rollouts and FleetUpgrades share. */
interface StageProgress {
  stage?: string;
  step?: string;
  waitingFor?: string[];
}

/** What a `skip` command skips: the clusters that were named, or else whatever the stage waits for. */
export function chooseSkips(
  target: Target,
  { stage, step, waitingFor = [] }: StageProgress,
  named: string[] | undefined,
): { skips: string[]; description: string } {
  if (!named && step === 'AwaitingApproval') {
    throw targetError(
      target,
      'is waiting for an approval, which cannot be skipped; use "slipway approve"',
    );
  }
  if (!named && step === 'Soaking' && stage !== undefined) {
    return { skips: [soakOf(stage)], description: `the soak of stage ${stage}` };
  }
  const clusters = named ?? waitingFor;
  if (clusters.length === 0) {
    throw targetError(
      target,
      'is not waiting for any cluster; name the clusters to skip with --cluster',
    );
  }
  return { skips: clusters, description: `waiting for ${formatList(clusters)}` };
}
