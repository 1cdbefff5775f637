import type { ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import { reportFromConditions, type Report } from '../../api/status.ts';
import { observe } from '../../runtime/observation.ts';
import type { ObjectReader } from '../../runtime/readers.ts';
import type { Platforms } from '../platform.ts';
import { createProvisionedClusterLifecycle } from './lifecycle.ts';

const STARTING: Report = {
  state: 'Progressing',
  reason: 'Starting',
  message: 'Starting on the change',
};

/**
 * The report in a cluster's status, if that is about its current spec. A stall counts only if there has
 * been no retry or change of the account since. Otherwise the cluster's workflow is about to start.
 */
export async function fetchCurrentReport(
  cluster: ProvisionedCluster,
  hub: ObjectReader,
  platforms: Platforms,
): Promise<Report> {
  const { metadata, status } = cluster;
  const report =
    status?.observedGeneration === metadata.generation
      ? reportFromConditions(status?.conditions)
      : undefined;
  if (report?.state !== 'Stalled') return report ?? STARTING;
  const { inputsDigest } = await observe(
    createProvisionedClusterLifecycle(platforms),
    cluster,
    hub,
  );
  return inputsDigest === status?.observedInputs ? report : STARTING;
}
