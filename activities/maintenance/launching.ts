// What a platform says about machines that do not exist yet. Nothing here makes anything.
import { atVersion } from '../../src/domain/blueprint.ts';
import { Stalled } from '../../src/domain/failures.ts';
import type { Order } from '../../src/domain/survey.ts';
import { imageChoiceOf } from '../../src/lifecycles/provisioned-cluster.ts';
import type { Dependencies } from '../dependencies.ts';
import { readPki } from '../provisioning/credentials.ts';
import type { Provider } from '../provisioning/provider.ts';
import { withProvider } from '../provisioning/providers.ts';
import type { Site } from '../provisioning/site.ts';

/** Opens the platform as it is used for machines of this version. */
export const withProviderFor = <T>(
  { hub, vcenters }: Dependencies,
  { stored, signal }: Site,
  version: string,
  work: (provider: Provider) => Promise<T>,
): Promise<T> => withProvider({ hub, vcenters, signal, ...atVersion(stored, version) }, work);

/** Keeps the image in status for as long as it exists, and what it was chosen for is unchanged. */
export async function chooseImage(
  dependencies: Dependencies,
  site: Site,
  { role, version }: Order,
): Promise<{ image: string; imageFor: string }> {
  const { status = {} } = site.cluster;
  const imageFor = await imageChoiceOf(atVersion(site.stored, version), site.hub);
  const earlier = status.imageFor === imageFor ? status.image : undefined;
  const image = await withProviderFor(dependencies, site, version, (provider) =>
    provider.findImage(role, earlier),
  );
  return { image, imageFor };
}

/** Why one of these machines could not be launched or given its keys. Undefined if all could. */
export async function findLaunchProblem(
  dependencies: Dependencies,
  site: Site,
  orders: readonly Order[],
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
