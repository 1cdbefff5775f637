import type { Report } from '../../src/api/status.ts';
import type { Subject } from '../../temporal/contract.ts';
import { stalledBy } from '../runtime/failures.ts';
import { FINISHED, runLifecycle, type Pass } from '../runtime/lifecycle.ts';
import { localActivity } from './activities.ts';

/** The hub's own Infrastructure: what OpenShift's operators derive from it. */
export const infrastructure = (subject: Subject<'Infrastructure'>): Promise<void> =>
  runLifecycle(subject, { converge: derive, finalize: () => Promise.resolve(FINISHED) });

/** A step that fails leaves its last result in place, and holds up no other. */
async function derive({ precondition }: Pass<'Infrastructure'>): Promise<Report> {
  const faults: Report[] = [];
  const note = (error: unknown): void => void faults.push(stalledBy(error));
  await localActivity('Migrate the platform status')
    .migratePlatformStatus(precondition)
    .catch(note);
  await localActivity('Copy the AWS endpoints to status').copyEndpoints(precondition).catch(note);
  await localActivity('Keep single and listed addresses in step')
    .alignAddresses(precondition)
    .catch(note);
  await localActivity('Write kube-cloud-config').writeCloudConfig(precondition).catch(note);

  const [first] = faults;
  if (first) return { ...first, message: faults.map(({ message }) => message).join('. Also, ') };
  return {
    state: 'Ready',
    reason: 'InStep',
    message: 'Its status and kube-cloud-config are up to date',
  };
}
