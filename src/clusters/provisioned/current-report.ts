import type { ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import { reportFromConditions, type Report } from '../../api/status.ts';
import { observe } from '../../runtime/observation.ts';
import type { ObjectReader } from '../../runtime/readers.ts';
import type { Platforms } from '../blueprint/platform.ts';
import { createProvisionedClusterLifecycle } from './lifecycle.ts';

const CATCHING_UP: Report = {
  state: 'Progressing',
  reason: 'Starting',
  message: 'Starting on the change',
};

/** What the cluster says of its present spec, and since its last retry. */
export async function currentReportOf(
  cluster: ProvisionedCluster,
  hub: ObjectReader,
  platforms: Platforms,
): Promise<Report> {
  const { metadata, status } = cluster;
  const report =
    status?.observedGeneration === metadata.generation
      ? reportFromConditions(status?.conditions)
      : undefined;
  if (report?.state !== 'Stalled') return report ?? CATCHING_UP;
  const { inputsDigest: inputs } = await observe(
    createProvisionedClusterLifecycle(platforms),
    cluster,
    hub,
  );
  return inputs === status?.observedInputs ? report : CATCHING_UP;
}
