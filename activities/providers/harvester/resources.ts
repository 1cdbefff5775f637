// Harvester's own kinds, with the fields that Slipway reads or writes.
import type { NodeAffinity } from '../../../src/api/affinity.ts';
import { clusterScoped, namespaced } from '../../../src/kube/builtin.ts';
import type { KubeObject, Resource } from '../../../src/kube/objects.ts';

interface Condition {
  type: string;
  status: string;
  message?: string;
}

export interface VirtualMachine extends KubeObject {
  spec: {
    running?: boolean;
    runStrategy?: string;
    template: {
      metadata: Pick<KubeObject['metadata'], 'labels' | 'annotations'>;
      spec: VirtualMachineInstance['spec'] & {
        affinity?: { nodeAffinity?: NodeAffinity };
      } & Record<string, unknown>;
    };
  };
  status?: { printableStatus?: string };
}

export interface VirtualMachineInstance extends KubeObject {
  spec?: { networks?: { name: string; multus?: { networkName: string } }[] };
  status?: {
    phase?: string;
    nodeName?: string;
    interfaces?: { name?: string; mac?: string; ipAddress?: string }[];
  };
}

export interface VirtualMachineImage extends KubeObject {
  spec: { displayName: string; sourceType: string };
  status?: {
    storageClassName?: string;
    virtualSize?: number;
    progress?: number;
    conditions?: Condition[];
  };
}

export interface LoadBalancer extends KubeObject {
  spec: {
    description?: string;
    workloadType?: string;
    ipam?: string;
    ipPool?: string;
    listeners?: { name?: string; port: number; protocol: string; backendPort: number }[];
    healthCheck?: object;
    backendServerSelector?: Record<string, string[]>;
  };
  status?: { address?: string; backendServers?: string[]; conditions?: Condition[] };
}

export interface IpPool extends KubeObject {
  spec: {
    description?: string;
    ranges: { subnet: string; gateway?: string; rangeStart?: string; rangeEnd?: string }[];
    selector?: { network?: string };
  };
  status?: {
    total: number;
    available: number;
    lastAllocated: string;
    /** From address to `namespace/name`. */
    allocated?: Record<string, string>;
    allocatedHistory?: Record<string, string>;
  };
}

const BALANCING = 'loadbalancer.harvesterhci.io/v1beta1';

export const virtualMachines = namespaced<VirtualMachine>('kubevirt.io/v1', 'VirtualMachine');
export const vmInstances = namespaced<VirtualMachineInstance>(
  'kubevirt.io/v1',
  'VirtualMachineInstance',
);
export const vmImages = namespaced<VirtualMachineImage>(
  'harvesterhci.io/v1beta1',
  'VirtualMachineImage',
);
export const keyPairs = namespaced<KubeObject & { spec: { publicKey: string } }>(
  'harvesterhci.io/v1beta1',
  'KeyPair',
);
export const loadBalancers = namespaced<LoadBalancer>(BALANCING, 'LoadBalancer');
export const ipPools = clusterScoped<IpPool>(BALANCING, 'IPPool');
export const storageProfiles = clusterScoped<
  KubeObject & {
    status?: { claimPropertySets?: { volumeMode?: string; accessModes?: string[] }[] };
  }
>('cdi.kubevirt.io/v1beta1', 'StorageProfile');
export const vmNetworks: Resource = {
  ...namespaced('k8s.cni.cncf.io/v1', 'NetworkAttachmentDefinition'),
  plural: 'network-attachment-definitions',
};

/** Harvester counts as available when this Deployment is. */
export const HARVESTER_DEPLOYMENT = { namespace: 'harvester-system', name: 'harvester' };

/** A label of Harvester's hosts. Harvester copies it into the annotations of each instance that runs there. */
export { ZONE_LABEL } from '../../../src/clusters/pools/node-labels.ts';

export const HOST_LABEL = 'kubernetes.io/hostname';

/**
 * On a VM: the `--cluster-name` of its cluster's cloud provider. Harvester finds the cluster's network by
 * it, and with that the pool for the load balancer of a Service.
 */
export const GUEST_CLUSTER_LABEL = 'guestcluster.harvesterhci.io/name';

export const vmAnnotations = {
  /** A JSON list of the claims that Harvester makes for a VM. */
  claimTemplates: 'harvesterhci.io/volumeClaimTemplates',
  /** The claims, with commas, that Harvester deletes with a VM. */
  removedClaims: 'harvesterhci.io/removedPersistentVolumeClaims',
  /** On a claim: the image to fill it from. */
  imageId: 'harvesterhci.io/imageId',
} as const;
