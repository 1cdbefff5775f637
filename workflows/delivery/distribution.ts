import type { Report } from '../../src/api/status.ts';
import type { DeliveryDetails } from '../../src/delivery/status/summary.ts';
import { NO_TARGETS } from '../../src/delivery/sync/sync-result.ts';
import type { Subject } from '../../temporal/contract.ts';
import { runLifecycle, type Pass } from '../runtime/lifecycle.ts';
import { deliver, withdraw } from './delivery.ts';

/** Keeps a Distribution's objects on its targets, and on no other cluster. */
export const distribution = (subject: Subject<'Distribution'>): Promise<void> =>
  runLifecycle(subject, { converge: distribute, finalize: withdraw });

async function distribute(pass: Pass<'Distribution'>): Promise<Report<DeliveryDetails>> {
  if (!pass.inputs.deploy) {
    return {
      state: 'Paused',
      reason: 'DeployDisabled',
      message: 'spec.deploy is false, so nothing is written and existing copies stay',
    };
  }
  const report = await deliver(pass);
  // With `all`, a cluster may yet join. Without it, only an edit can help.
  const needsEdit = report.reason === NO_TARGETS && pass.inputs.selectsNothing;
  return needsEdit ? { ...report, state: 'Stalled' } : report;
}
