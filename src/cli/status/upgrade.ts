import type { FleetUpgrade } from '../../api/fleet-upgrade.ts';
import { registeredName } from '../../api/names.ts';
import { provisionedClusters } from '../../api/provisioned-cluster.ts';
import type { KubeClient } from '../../kube/client.ts';
import { ignoring } from '../../kube/errors.ts';
import { joinPresent } from '../terminal/output.ts';

export interface UpgradeRow {
  stage: string;
  cluster: string;
  state: string;
  version?: string;
  message?: string;
}

/** A row for each cluster of a FleetUpgrade. A cluster that is being changed shows its own current message. */
export async function fetchUpgradeRows(
  hub: KubeClient,
  { status }: FleetUpgrade,
): Promise<UpgradeRow[]> {
  const built = (await hub.list(provisionedClusters).catch(ignoring(403))) ?? [];
  const live = new Map(
    built.map((each) => [registeredName(each.metadata.name, each.metadata.namespace), each.status]),
  );
  return (status?.clusters ?? []).flatMap(({ names, stage, state, message }) =>
    names.map((cluster) => {
      const { version, phase, message: progress, lastError } = live.get(cluster) ?? {};
      return {
        stage,
        cluster,
        state,
        version,
        message: phase === 'Progressing' ? joinPresent([progress, lastError], '; ') : message,
      };
    }),
  );
}
