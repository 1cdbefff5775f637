// What a platform says about machines that do not exist yet. Nothing here makes anything.
import { atVersion } from '../../../src/clusters/blueprint/blueprint.ts';
import type { MachineOrder } from '../../../src/clusters/maintenance/observed-state.ts';
import { fetchImageChoiceDigest } from '../../../src/clusters/provisioned/lifecycle.ts';
import { Stalled } from '../../../src/common/failures.ts';
import type { Provider } from '../../providers/contract.ts';
import type { ClusterDependencies } from '../dependencies.ts';
import { readPki } from '../provisioning/credentials.ts';
import type { Site } from '../provisioning/site.ts';

/** Opens the platform as it is used for machines of this version. */
export const withProviderFor = <T>(
  { hub, providers }: ClusterDependencies,
  { stored, signal }: Site,
  version: string,
  work: (provider: Provider) => Promise<T>,
): Promise<T> => providers.withProvider({ hub, signal, ...atVersion(stored, version) }, work);

/** Keeps the image in status for as long as it exists, and what it was chosen for is unchanged. */
export async function chooseImage(
  dependencies: ClusterDependencies,
  site: Site,
  { role, version }: MachineOrder,
): Promise<{ image: string; imageFor: string }> {
  const { status = {} } = site.cluster;
  const imageFor = await fetchImageChoiceDigest(atVersion(site.stored, version), site.hub);
  const earlier = status.imageFor === imageFor ? status.image : undefined;
  const image = await withProviderFor(dependencies, site, version, (provider) =>
    provider.findImage(role, earlier),
  );
  return { image, imageFor };
}

/** Why one of these machines could not be launched or given its keys. Undefined if all could. */
export async function findLaunchProblem(
  dependencies: ClusterDependencies,
  site: Site,
  orders: readonly MachineOrder[],
): Promise<string | undefined> {
  const distinct = new Map(orders.map((order) => [JSON.stringify(order), order]));
  try {
    for (const order of distinct.values()) {
      const { role, version, zone } = order;
      await readPki(site);
      const { image } = await chooseImage(dependencies, site, order);
      const name = `${site.cluster.spec.clusterName}-${role}-0`;
      await withProviderFor(dependencies, site, version, (provider) =>
        provider.checkLaunch({ name, role, zone }, image),
      );
    }
    return undefined;
  } catch (error) {
    if (!(error instanceof Stalled)) throw error;
    return error.message;
  }
}
