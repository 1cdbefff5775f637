import { UNINITIALIZED_TAINT } from '../../../clusters/maintenance/node-health.ts';
import { messageOf } from '../../../common/failures.ts';
import type { Logger } from '../../../common/log.ts';
import { daemonSets, deployments, nodes } from '../../../kube/builtin.ts';
import type { KubeClient } from '../../../kube/client.ts';
import { ignoring } from '../../../kube/errors.ts';
import { listWatch } from '../../../kube/list-watch.ts';

const CONTROLLER_NAME = /cloud-(controller|provider)/;
const SWEEP_MS = 500;

/** Initializes new Nodes for as long as the cluster has a workload that is named like a cloud controller. */
export function simulateCloudController(
  cluster: KubeClient,
  log: Logger,
  signal: AbortSignal,
): void {
  const clusterNodes = listWatch(cluster, nodes, { signal }).objects;
  const workloads = [
    listWatch(cluster, daemonSets, { signal }).objects,
    listWatch(cluster, deployments, { signal }).objects,
  ];
  const sweep = setInterval(() => {
    if (!workloads.some((found) => [...found.keys()].some((key) => CONTROLLER_NAME.test(key)))) {
      return;
    }
    for (const { metadata, spec: { taints = [] } = {} } of clusterNodes.values()) {
      const others = taints.filter(({ key }) => key !== UNINITIALIZED_TAINT);
      if (others.length === taints.length) continue;
      const { resourceVersion } = metadata;
      cluster
        .patch(nodes, metadata, { metadata: { resourceVersion }, spec: { taints: others } })
        .catch(ignoring(404, 409))
        .catch((error: unknown) =>
          log.warn({ error: messageOf(error) }, 'could not initialize a node'),
        );
    }
  }, SWEEP_MS);
  signal.addEventListener('abort', () => clearInterval(sweep));
}
