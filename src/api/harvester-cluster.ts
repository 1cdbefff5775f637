import { z } from 'zod';
import * as fields from './fields.ts';
import { PROVIDER_CRD, providerStatus, templateMetadata } from './cluster-api.ts';
import { API_LISTENER } from './constants.ts';
import {
  clusterVmNetworkConfig,
  inlinePool,
  poolReferencesOf,
  vmNetworkConfigFields,
} from './harvester-network.ts';
import {
  ageColumn,
  column,
  messageColumn,
  wide,
  type Kind,
  type NamespacedObjectOf,
} from './kind.ts';
import { annotations } from './names.ts';
import { withRules } from './rules.ts';

/**
 * Harvester's own defaults, with which a dead master leaves the load balancer within about 20 seconds.
 * This is among the inputs of every cluster, so a release that changes it also changes running clusters.
 */
export const BALANCER_HEALTH_CHECK = {
  port: API_LISTENER.port,
  successThreshold: 1,
  failureThreshold: 3,
  periodSeconds: 5,
  timeoutSeconds: 3,
};

const port = z.int().min(1).max(65_535);
const text = z.string().max(253);

const listener = withRules(
  z.strictObject({
    name: text.describe('The name of the listener.'),
    port: port.describe("The port on the load balancer's address."),
    protocol: z.enum(['TCP', 'UDP']).describe('The protocol of the listener.'),
    backendPort: port.describe('The port on the masters to which traffic is forwarded.'),
  }),
  {
    cel: `self.protocol == 'TCP' && self.port == 6443 && self.backendPort == 6443 || self.name != '${API_LISTENER.name}' && (self.protocol != 'TCP' || self.port != 6443 && self.backendPort != 6443)`,
    holds(given) {
      const apiPorts = [given.port, given.backendPort].filter(
        (number) => given.protocol === 'TCP' && number === API_LISTENER.port,
      );
      return apiPorts.length === 2 || (apiPorts.length === 0 && given.name !== API_LISTENER.name);
    },
    message: `the name ${API_LISTENER.name} and TCP port 6443 belong to the built-in listener; choose another name or port`,
  },
);

const loadBalancerConfig = z.strictObject({
  ipamType: z
    .enum(['dhcp', 'pool', 'ippool'])
    .describe(
      "Where the load balancer's address comes from: DHCP or an IPPool. `ippool` is another spelling of `pool`. The address must be on the network of Harvester's hosts, because a host answers for it.",
    ),
  ipPoolRef: text
    .optional()
    .describe(
      'If `ipamType` is `pool`: the name of an existing IPPool on Harvester. Slipway never changes or deletes that pool.',
    ),
  ipPool: inlinePool
    .optional()
    .describe(
      'If `ipamType` is `pool` and `ipPoolRef` is unset: an IPPool that Slipway creates for this cluster and deletes with it.',
    ),
  listeners: z
    .array(listener)
    .max(100)
    .optional()
    .describe(
      'Ports that the load balancer forwards to the masters, in addition to 6443. Slipway applies later edits to the load balancer.',
    ),
  description: z
    .string()
    .optional()
    .describe('The description that Harvester shows for the load balancer.'),
});

export const identitySecret = z
  .strictObject({
    namespace: text.describe(
      `The namespace of the Secret. A Secret in another namespace must list this object's namespace in its annotation \`${annotations.sharedWith}\`.`,
    ),
    name: text.describe('The name of the Secret.'),
  })
  .describe(
    'A Secret on the hub that holds a kubeconfig for Harvester under the key `kubeconfig`.',
  );

const VM_NETWORK_CONFIG =
  'Gives each VM a [static address](harvester.md#static-addresses) from a pool. Without it, VMs use DHCP. An edit applies to VMs that are created later.';

/**
 * The fields without their rules. A template uses these, because it may leave a field empty for a
 * ClusterClass to fill in.
 */
export const harvesterClusterFields = z.strictObject({
  server: z
    .string()
    .optional()
    .describe(
      "The address of Harvester's API server. Slipway copies it from the kubeconfig in `identitySecret`.",
    ),
  identitySecret,
  targetNamespace: z
    .string()
    .max(63)
    .describe(
      'The namespace on Harvester in which the VMs and the load balancer are created. Slipway creates the namespace if it is missing, and never deletes it.',
    ),
  controlPlaneEndpoint: z
    .strictObject({
      host: z
        .string()
        .max(512)
        .optional()
        .describe(
          'The address of the load balancer. An empty value and `0.0.0.0` both count as unset.',
        ),
      port: z.int().optional().describe('The port of the API server, which is 6443.'),
    })
    .optional()
    .describe(
      "The endpoint of the cluster's API server. Slipway writes the load balancer's address here.",
    ),
  loadBalancerConfig: loadBalancerConfig.describe('The load balancer in front of the masters.'),
  vmNetworkConfig: vmNetworkConfigFields.optional().describe(VM_NETWORK_CONFIG),
  updateCloudProviderConfig: z
    .strictObject({
      manifestsConfigMapNamespace: text.describe(
        'The namespace of the ConfigMap, on the hub, that holds the manifests.',
      ),
      manifestsConfigMapName: text.describe('The name of that ConfigMap.'),
      manifestsConfigMapKey: text.describe(
        'The key of the ConfigMap that holds the manifests, as YAML documents.',
      ),
      cloudConfigCredentialsSecretName: text.describe(
        'The name of the Secret among the manifests that receives the kubeconfig. It is in the namespace `kube-system`. Slipway adds the Secret to the manifests if it is missing.',
      ),
      cloudConfigCredentialsSecretKey: text.describe(
        'The key of that Secret under which the kubeconfig is stored.',
      ),
    })
    .optional()
    .describe(
      "Makes Slipway create a kubeconfig for Harvester's cloud provider and put it into the manifests in a ConfigMap. If all five fields are empty strings, the block counts as unset.",
    ),
});

export const harvesterClusterSpec = withRules(
  harvesterClusterFields.extend({
    vmNetworkConfig: clusterVmNetworkConfig.optional().describe(VM_NETWORK_CONFIG),
  }),
  {
    cel: "self.identitySecret.name != '' && self.identitySecret.__namespace__ != ''",
    holds: ({ identitySecret: { name, namespace } }) => name !== '' && namespace !== '',
    message: 'identitySecret needs a namespace and a name',
  },
  {
    cel: "self.targetNamespace.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')",
    holds: ({ targetNamespace }) => /^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/.test(targetNamespace),
    message: 'targetNamespace must be the name of a namespace',
  },
  {
    cel: "self.loadBalancerConfig.ipamType == 'dhcp' || self.loadBalancerConfig.?ipPoolRef.orValue('') != '' || has(self.loadBalancerConfig.ipPool)",
    holds: ({ loadBalancerConfig: { ipamType, ipPoolRef, ipPool } }) =>
      ipamType === 'dhcp' || Boolean(ipPoolRef) || ipPool !== undefined,
    message:
      'an address from a pool needs loadBalancerConfig.ipPoolRef or ipPool; set one, or set ipamType to dhcp',
  },
  {
    cel: 'self.targetNamespace == oldSelf.targetNamespace',
    message:
      'targetNamespace cannot be changed, because the VMs and the load balancer cannot move to another namespace',
  },
);

export const harvesterLocation = z
  .strictObject({ identitySecret, targetNamespace: z.string(), harvesterID: z.string().optional() })
  .optional()
  .meta({
    description:
      "The Harvester and the namespace in which Slipway creates this object's resources. Slipway records them before it creates the first resource. `harvesterID` is the UID of Harvester's `kube-system` namespace.",
    opaque: true,
  });

const failureDomain = z.strictObject({
  name: z.string().min(1).max(256),
  controlPlane: z.boolean().optional(),
  attributes: z.record(z.string(), z.string()).optional(),
});

const status = z.strictObject({
  ...providerStatus,
  failureDomains: z
    .array(failureDomain)
    .optional()
    .describe(
      "The zones of Harvester's hosts, or the hosts themselves unless all have a zone. Cluster API [spreads the masters](harvester.md#where-vms-run) over them under its v1beta2 contract.",
    ),
  home: harvesterLocation,
  ...fields.lifecycleStatus,
});

const schema = z.strictObject({ spec: harvesterClusterSpec, status: status.optional() });

const templateSchema = z.strictObject({
  spec: z
    .strictObject({
      template: z.strictObject({
        metadata: templateMetadata,
        spec: harvesterClusterFields.meta({
          description:
            'The spec of a [HarvesterCluster](#harvestercluster). In a template, `server` and `controlPlaneEndpoint` are informational only.',
          opaque: true,
        }),
      }),
    })
    .optional(),
  status: z
    .strictObject(providerStatus)
    .optional()
    .meta({ description: 'Informational only: Slipway does not act on it.', opaque: true }),
});

export type HarvesterCluster = NamespacedObjectOf<typeof schema>;
export type HarvesterClusterSpec = z.output<typeof harvesterClusterFields>;
export type FailureDomain = z.output<typeof failureDomain>;
export type HarvesterLocation = NonNullable<z.output<typeof harvesterLocation>>;
export type HarvesterClusterTemplate = NamespacedObjectOf<typeof templateSchema>;

export const harvesterClusters: Kind<HarvesterCluster, 'HarvesterCluster'> = {
  ...PROVIDER_CRD,
  kind: 'HarvesterCluster',
  plural: 'harvesterclusters',
  namespaced: true,
  description:
    'A HarvesterCluster provides what a Cluster API cluster needs on Harvester besides its machines, chiefly the load balancer.',
  columns: [
    column('Ready', '.status.ready'),
    column('Server', '.spec.server'),
    wide(column('ControlPlaneEndpoint', '.spec.controlPlaneEndpoint.host')),
    wide(messageColumn),
    ageColumn,
  ],
  schema,
};

export const harvesterClusterTemplates: Kind<HarvesterClusterTemplate, 'HarvesterClusterTemplate'> =
  {
    ...PROVIDER_CRD,
    kind: 'HarvesterClusterTemplate',
    plural: 'harvesterclustertemplates',
    shortNames: ['hvct'],
    categories: ['cluster-api'],
    namespaced: true,
    description:
      "A HarvesterClusterTemplate holds the settings of a cluster on Harvester. ClusterClaims and Cluster API's ClusterClasses refer to it.",
    statusMode: 'plain',
    columns: [ageColumn],
    schema: templateSchema,
  };

/** The host that was published, if any. Templates hold an empty one, or `0.0.0.0`. */
export const endpointHostOf = ({
  controlPlaneEndpoint,
}: {
  controlPlaneEndpoint?: { host?: string };
}): string | undefined =>
  controlPlaneEndpoint?.host === '0.0.0.0' ? undefined : controlPlaneEndpoint?.host || undefined;

export type CloudProviderRequest = NonNullable<HarvesterClusterSpec['updateCloudProviderConfig']>;

export const cloudProviderRequestOf = ({
  updateCloudProviderConfig: request,
}: HarvesterClusterSpec): CloudProviderRequest | undefined =>
  Object.values(request ?? {}).some(Boolean) ? request : undefined;

export const manifestsKeyOf = (request: CloudProviderRequest) => ({
  namespace: request.manifestsConfigMapNamespace,
  name: request.manifestsConfigMapName,
});

/** The pool that Slipway is to make for the load balancer. A reference wins over it. */
export const inlinePoolOf = ({
  loadBalancerConfig: { ipamType, ipPoolRef, ipPool },
}: HarvesterClusterSpec) => (ipamType === 'dhcp' || ipPoolRef ? undefined : ipPool);

/** The pool that Slipway is to make for the VMs. A reference wins over it. */
export const inlineVmPoolOf = ({ vmNetworkConfig: config }: HarvesterClusterSpec) =>
  config && poolReferencesOf(config).length === 0 ? config.ipPool : undefined;
