import type { Report } from '../../src/api/status.ts';
import type { DeliveryDetails } from '../../src/delivery/status/summary.ts';
import { NO_TARGETS } from '../../src/delivery/sync/sync-result.ts';
import type { Subject } from '../../temporal/contract.ts';
import { mustStartOver, runLifecycle, type Pass, type StartOver } from '../runtime/lifecycle.ts';
import { deliver, withdraw } from './delivery.ts';
import { reportingCycle } from './dependency-cycle.ts';
import { reportingSpecProblem } from './invalid-spec.ts';
import { withSourcePinned } from './source.ts';

const DEPLOY_DISABLED: Report = {
  state: 'Paused',
  reason: 'DeployDisabled',
  message: 'spec.deploy is false, so nothing is written and existing copies stay',
};

/** Keeps a Distribution's objects on its targets, and on no other cluster. */
export const distribution = (subject: Subject<'Distribution'>): Promise<void> =>
  runLifecycle(subject, {
    converge: withSourcePinned(reportingSpecProblem(reportingCycle(distribute))),
    finalize: withdraw,
  });

async function distribute(
  pass: Pass<'Distribution'>,
): Promise<Report<DeliveryDetails> | StartOver> {
  const { deploy, targetsAll, namedTargetCount } = pass.inputs;
  if (!deploy) return DEPLOY_DISABLED;
  const report = await deliver(pass);
  if (mustStartOver(report)) return report;
  // With `all` or a selector, a cluster may still join. With empty targets, only an edit can help.
  const needsEdit = report.reason === NO_TARGETS && !targetsAll && namedTargetCount === 0;
  return needsEdit ? { ...report, state: 'Stalled' } : report;
}
