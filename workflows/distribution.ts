import { NO_TARGETS } from '../src/domain/delivery-plan.ts';
import type { DeliveryDetails } from '../src/domain/delivery-status.ts';
import type { Report } from '../src/domain/status.ts';
import type { Subject } from '../temporal/contract.ts';
import { deliver, withdraw } from './delivery.ts';
import { runLifecycle, type Pass } from './lifecycle.ts';

/** Keeps a Distribution's objects on its targets, and on no other cluster. */
export const distribution = (subject: Subject<'Distribution'>): Promise<void> =>
  runLifecycle(subject, { converge: distribute, finalize: withdraw });

async function distribute(pass: Pass<'Distribution'>): Promise<Report<DeliveryDetails>> {
  if (!pass.facts.deploy) {
    return {
      state: 'Paused',
      reason: 'DeployDisabled',
      message: 'spec.deploy is false, so nothing is written and existing copies stay',
    };
  }
  const report = await deliver(pass);
  // With `all`, a cluster may yet join. Without it, only an edit can help.
  const needsEdit = report.reason === NO_TARGETS && pass.facts.selectsNothing;
  return needsEdit ? { ...report, state: 'Stalled' } : report;
}
