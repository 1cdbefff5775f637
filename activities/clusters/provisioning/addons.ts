import { renderAddon } from '../../../src/clusters/blueprint/addons.ts';
import { rangesOf } from '../../../src/clusters/blueprint/blueprint.ts';
import { describeRef } from '../../../src/delivery/content/render.ts';
import { parseDocuments } from '../../../src/kube/yaml.ts';
import { readSystemSecret } from '../../../src/runtime/system-secret.ts';
import { explainWriteError } from '../../delivery/objects/errors.ts';
import type { Addon } from '../../providers/contract.ts';
import type { ClusterScope } from './cluster-scope.ts';
import { withClusterClient } from './credentials.ts';

type AddonScope = Pick<ClusterScope, 'hub' | 'cluster' | 'account' | 'platform'>;

/** For a cluster of which nothing exists yet. */
export async function checkAddons(scope: AddonScope): Promise<void> {
  const objects = (await renderAddons(scope)).flatMap((addon) => addon.objects);
  scope.platform.checkAddons?.(objects, scope.account);
}

async function renderAddons(scope: AddonScope): Promise<Addon[]> {
  const {
    hub,
    account,
    platform,
    cluster: { metadata, spec, status },
  } = scope;
  // A claim's add-ons are rendered once as a check, before its cluster has an endpoint.
  const [apiHost = '', apiPort = ''] = status?.endpoint?.split(':') ?? [];
  const variables = {
    clusterName: spec.clusterName,
    clusterID: spec.id,
    namespace: metadata.namespace,
    version: spec.version,
    region: platform.regionOf(spec),
    ...rangesOf(scope),
    apiHost,
    apiPort,
    ...platform.addonVariablesOf?.(spec),
  };
  return Promise.all(
    (account.spec.addons ?? []).map(async ({ name, manifest = '', secretRef }) => {
      const source = `add-on ${name} of CloudAccount ${account.metadata.name}`;
      const text = secretRef ? (await readSystemSecret(hub, secretRef, source)).text : manifest;
      return {
        source,
        objects: renderAddon(name, parseDocuments(text, source), variables, source),
      };
    }),
  );
}

/** Unlike a Distribution, an add-on may change an object that exists. That is how kubeadm's own add-ons are tuned. */
export async function installAddons(scope: ClusterScope): Promise<void> {
  const addons = [
    ...(await renderAddons(scope)),
    ...((await scope.provider.ensureAddons?.()) ?? []),
  ];
  await withClusterClient(scope, async (client) => {
    for (const { source, objects } of addons) {
      for (const object of objects) {
        await client.applyManifest(object).catch((error: unknown) => {
          throw explainWriteError(
            error,
            object,
            `${describeRef({ kind: object.kind, name: object.metadata.name })} in ${source}`,
          );
        });
      }
    }
  });
}
