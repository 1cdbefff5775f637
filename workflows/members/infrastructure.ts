import type { Report } from '../../src/api/status.ts';
import type { Subject } from '../../temporal/contract.ts';
import { isStepFailure, toStalledReport } from '../runtime/failures.ts';
import { FINISHED, runLifecycle, type Pass } from '../runtime/lifecycle.ts';
import { localActivity } from './activities.ts';

/** Derives from the hub's own Infrastructure what OpenShift's operators would. */
export const infrastructure = (subject: Subject<'Infrastructure'>): Promise<void> =>
  runLifecycle(subject, { converge: derive, finalize: () => Promise.resolve(FINISHED) });

/** A step that fails leaves its last result in place, and the later steps still run. */
async function derive({ precondition }: Pass<'Infrastructure'>): Promise<Report> {
  const steps = [
    localActivity('Migrate the platform status').migratePlatformStatus,
    localActivity('Copy the AWS endpoints to status').copyEndpoints,
    localActivity('Sync the single and the listed addresses').syncAddresses,
    localActivity('Write kube-cloud-config').writeCloudConfig,
  ];
  const failures: Report[] = [];
  for (const step of steps) {
    try {
      await step(precondition);
    } catch (error) {
      if (!isStepFailure(error)) throw error;
      failures.push(toStalledReport(error));
    }
  }

  const [first] = failures;
  if (first) return { ...first, message: failures.map(({ message }) => message).join('. Also, ') };
  return {
    state: 'Ready',
    reason: 'InStep',
    message: 'The status and kube-cloud-config are up to date',
  };
}
