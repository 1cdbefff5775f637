import type { ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import { formatTime, type Row } from '../terminal/output.ts';

/** One row for each pool of the spec. A pool has no status until the cluster has been built. */
export const poolRows = ({ spec, status }: ProvisionedCluster): Row[] =>
  (spec.workerPools ?? []).map(({ name, replicas, autoscale, zones }) => {
    const state = status?.pools?.find((each) => each.name === name);
    const { readyReplicas = 0, setback } = state ?? {};
    return [
      name,
      `${readyReplicas} of ${state?.replicas ?? replicas ?? autoscale?.min} ready`,
      autoscale ? `autoscaled from ${autoscale.min} to ${autoscale.max}` : '',
      zones?.join(', ') ?? '',
      setback ? `${setback.message} (next try at ${formatTime(setback.retryAt)})` : '',
    ];
  });
