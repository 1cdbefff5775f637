import type { Report } from '../src/domain/status.ts';
import type { Subject } from '../temporal/contract.ts';
import { stalledBy } from './failures.ts';
import { FINISHED, runLifecycle, type Pass } from './lifecycle.ts';
import { quickly } from './steps.ts';

/** The hub's own Infrastructure: what OpenShift's operators derive from it. */
export const infrastructure = (subject: Subject<'Infrastructure'>): Promise<void> =>
  runLifecycle(subject, { converge: derive, finalize: () => Promise.resolve(FINISHED) });

/** A step that fails leaves its last result in place, and holds up no other. */
async function derive({ ticket }: Pass<'Infrastructure'>): Promise<Report> {
  const faults: Report[] = [];
  const note = (error: unknown): void => void faults.push(stalledBy(error));
  await quickly('Migrate the platform status').migratePlatformStatus(ticket).catch(note);
  await quickly('Copy the AWS endpoints to status').copyEndpoints(ticket).catch(note);
  await quickly('Keep single and listed addresses in step').alignAddresses(ticket).catch(note);
  await quickly('Write kube-cloud-config').writeCloudConfig(ticket).catch(note);

  const [first] = faults;
  if (first) return { ...first, message: faults.map(({ message }) => message).join('. Also, ') };
  return {
    state: 'Ready',
    reason: 'InStep',
    message: 'Its status and kube-cloud-config are up to date',
  };
}
