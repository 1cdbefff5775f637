// What Slipway reads of Cluster API's own objects, under the v1beta1 and the v1beta2 contract.
import { namespaced } from '../kube/builtin.ts';
import type { KubeObject } from '../kube/objects.ts';
import { groupOf } from '../kube/refs.ts';
import type { ObjectReader } from '../runtime/readers.ts';

const GROUP = 'cluster.x-k8s.io';

export const capi = {
  clusterName: `${GROUP}/cluster-name`,
  controlPlane: `${GROUP}/control-plane`,
  managedBy: `${GROUP}/managed-by`,
  paused: `${GROUP}/paused`,
} as const;

export interface CapiCluster extends KubeObject {
  spec?: {
    paused?: boolean;
    controlPlaneEndpoint?: { host?: string };
    infrastructureRef?: { name?: string };
  };
  status?: {
    infrastructureReady?: boolean;
    initialization?: { infrastructureProvisioned?: boolean };
  };
}

export interface CapiMachine extends KubeObject {
  spec?: { clusterName?: string; failureDomain?: string; bootstrap?: { dataSecretName?: string } };
  status?: { nodeRef?: object };
}

interface CapiKinds {
  Cluster: CapiCluster;
  Machine: CapiMachine;
}

/** The owner of this kind, read in the API version that Cluster API wrote into the reference. */
export async function fetchCapiOwner<Kind extends keyof CapiKinds>(
  { metadata }: KubeObject,
  kind: Kind,
  hub: ObjectReader,
): Promise<{ owner?: CapiKinds[Kind]; apiVersion?: string }> {
  const reference = metadata.ownerReferences?.find(
    (each) => each.kind === kind && groupOf(each) === GROUP,
  );
  if (!reference) return {};
  const { apiVersion, name } = reference;
  const owner = await hub.get(namespaced<CapiKinds[Kind]>(apiVersion, kind), {
    namespace: metadata.namespace,
    name,
  });
  return { owner, apiVersion };
}

export const hasInfrastructure = ({ status }: CapiCluster): boolean =>
  Boolean(status?.infrastructureReady ?? status?.initialization?.infrastructureProvisioned);

/** The original provider has spelled its finalizers in two ways. */
export const finalizerSpellings = (finalizer: string): string[] => [
  finalizer,
  `${finalizer}/finalizer`,
];
