import type { FleetUpgrade } from '../../api/fleet-upgrade.ts';
import { registeredName } from '../../api/names.ts';
import { provisionedClusters } from '../../api/provisioned-cluster.ts';
import type { KubeClient } from '../../kube/client.ts';
import { ignoring } from '../../kube/errors.ts';

export interface UpgradeRow {
  stage: string;
  cluster: string;
  state: string;
  version?: string;
  message?: string;
}

/** Each cluster of a FleetUpgrade, with what one that is at work says right now. */
export async function upgradeRows(
  hub: KubeClient,
  { status }: FleetUpgrade,
): Promise<UpgradeRow[]> {
  const built = (await hub.list(provisionedClusters).catch(ignoring(403))) ?? [];
  const live = new Map(
    built.map((each) => [registeredName(each.metadata.name, each.metadata.namespace), each.status]),
  );
  return (status?.clusters ?? []).flatMap(({ names, stage, state, message }) =>
    names.map((cluster) => {
      const { version, phase, message: doing, lastError } = live.get(cluster) ?? {};
      return {
        stage,
        cluster,
        state,
        version,
        message: phase === 'Progressing' ? [doing, lastError].filter(Boolean).join('; ') : message,
      };
    }),
  );
}
