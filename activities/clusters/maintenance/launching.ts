// Asks a platform about machines that do not exist yet. Nothing here creates anything.
import { atVersion } from '../../../src/clusters/blueprint/blueprint.ts';
import type { MachineOrder } from '../../../src/clusters/maintenance/actions.ts';
import { machineNameOf } from '../../../src/clusters/maintenance/machines.ts';
import { fetchImageChoiceDigest } from '../../../src/clusters/provisioned/digests.ts';
import { Stalled } from '../../../src/common/failures.ts';
import type { Provider } from '../../providers/contract.ts';
import type { ClusterDependencies } from '../dependencies.ts';
import type { ClusterScope } from '../provisioning/cluster-scope.ts';
import { readPki } from '../provisioning/credentials.ts';

/** Opens the platform with the settings for machines of this version. */
export const withProviderFor = <T>(
  { hub, platformClients }: ClusterDependencies,
  { stored, signal }: ClusterScope,
  version: string,
  work: (provider: Provider) => Promise<T>,
): Promise<T> => platformClients.withProvider({ hub, signal, ...atVersion(stored, version) }, work);

/** Keeps `status.image` as long as the platform has that image and `status.imageFor` is unchanged. */
export async function chooseImage(
  dependencies: ClusterDependencies,
  scope: ClusterScope,
  { version, ...group }: MachineOrder,
): Promise<{ image: string; imageFor: string }> {
  const { status = {} } = scope.cluster;
  const imageFor = await fetchImageChoiceDigest(atVersion(scope.stored, version), scope.hub);
  const earlier = status.imageFor === imageFor ? status.image : undefined;
  const image = await withProviderFor(dependencies, scope, version, (provider) =>
    provider.findImage(group, earlier),
  );
  return { image, imageFor };
}

/** Why one of these machines could not be launched or given its keys. Undefined if all could. */
export async function findLaunchError(
  dependencies: ClusterDependencies,
  scope: ClusterScope,
  orders: readonly MachineOrder[],
): Promise<string | undefined> {
  const distinct = new Map(orders.map((order) => [JSON.stringify(order), order]));
  try {
    for (const order of distinct.values()) {
      const { version, ...machine } = order;
      await readPki(scope);
      const { image } = await chooseImage(dependencies, scope, order);
      const name = machineNameOf(scope.cluster.spec.clusterName, order, 0);
      await withProviderFor(dependencies, scope, version, (provider) =>
        provider.checkLaunch({ name, ...machine }, image),
      );
    }
    return undefined;
  } catch (error) {
    if (!(error instanceof Stalled)) throw error;
    return error.message;
  }
}
