import { z } from 'zod';
import * as fields from './fields.ts';
import {
  CONTRACT_LABELS,
  PROVIDER_API_VERSION,
  providerStatus,
  templateMetadata,
} from './cluster-api.ts';
import { API_LISTENER } from './constants.ts';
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

const port = z.int().min(1).max(65_535);
const text = z.string().max(253);

const listener = withRules(
  z.strictObject({
    name: text.describe('Names the listener.'),
    port: port.describe("The port on the balancer's address."),
    protocol: z.enum(['TCP', 'UDP']).describe('Its protocol.'),
    backendPort: port.describe('The port on the masters.'),
  }),
  {
    cel: `self.protocol == 'TCP' && self.port == 6443 && self.backendPort == 6443 || self.name != '${API_LISTENER.name}' && (self.protocol != 'TCP' || self.port != 6443 && self.backendPort != 6443)`,
    holds(given) {
      const apiPorts = [given.port, given.backendPort].filter(
        (number) => given.protocol === 'TCP' && number === API_LISTENER.port,
      );
      return apiPorts.length === 2 || (apiPorts.length === 0 && given.name !== API_LISTENER.name);
    },
    message: `the name ${API_LISTENER.name} and TCP port 6443 belong to the built-in listener; choose others`,
  },
);

const loadBalancerConfig = z.strictObject({
  ipamType: z
    .enum(['dhcp', 'pool', 'ippool'])
    .describe('Where the address comes from. `ippool` means `pool`.'),
  ipPoolRef: text
    .optional()
    .describe('With `pool`: an IPPool on Harvester, which is never changed or deleted.'),
  ipPool: z
    .strictObject({
      vmNetwork: z
        .string()
        .describe("The pool's network: `namespace/name`, or a name in the target namespace."),
      subnet: z.string().describe('Its IPv4 range.'),
      gateway: z.string().describe('Its gateway.'),
      rangeStart: z.string().optional().describe('The first address to give out.'),
      rangeEnd: z.string().optional().describe('The last.'),
    })
    .optional()
    .describe(
      'With `pool` and no `ipPoolRef`: a pool to make for this cluster, and to delete with it.',
    ),
  listeners: z
    .array(listener)
    .max(100)
    .optional()
    .describe('Ports to forward to the masters, besides 6443. Edits reach the balancer.'),
  description: z.string().optional().describe("The balancer's description in Harvester."),
});

export const identitySecret = z
  .strictObject({
    namespace: text.describe(
      `Another namespace must be allowed by the Secret's annotation \`${annotations.sharedWith}\`.`,
    ),
    name: text.describe('Its name.'),
  })
  .describe('A Secret on the hub whose key `kubeconfig` reaches Harvester.');

/** A template may leave a field empty for a ClusterClass to fill in, so the rules come separately. */
export const harvesterClusterFields = z.strictObject({
  server: z
    .string()
    .optional()
    .describe("Written by Slipway: the server of the identity's kubeconfig."),
  identitySecret,
  targetNamespace: z
    .string()
    .max(63)
    .describe('The namespace on Harvester. It is made if it is missing, and never deleted.'),
  controlPlaneEndpoint: z
    .strictObject({
      host: z.string().max(512).describe('An empty host and `0.0.0.0` mean unset.'),
      port: z.int().describe('6443.'),
    })
    .optional()
    .describe("Written by Slipway: the balancer's address."),
  loadBalancerConfig: loadBalancerConfig.describe('The balancer in front of the masters.'),
  updateCloudProviderConfig: z
    .strictObject({
      manifestsConfigMapNamespace: text.describe("A ConfigMap's namespace, on the hub."),
      manifestsConfigMapName: text.describe('Its name.'),
      manifestsConfigMapKey: text.describe('The key that holds YAML documents.'),
      cloudConfigCredentialsSecretName: text.describe(
        'The Secret of `kube-system` among them. It is added if it is missing.',
      ),
      cloudConfigCredentialsSecretKey: text.describe("That Secret's key."),
    })
    .optional()
    .describe(
      "Puts a kubeconfig for Harvester's cloud provider into manifests. Five empty strings mean absent.",
    ),
});

export const harvesterClusterSpec = withRules(
  harvesterClusterFields,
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
    message: 'targetNamespace cannot be changed, since what was made there cannot move',
  },
);

export const harvesterHome = z
  .strictObject({ identitySecret, targetNamespace: z.string(), harvesterID: z.string().optional() })
  .optional()
  .meta({
    description:
      "Where Slipway makes things for it, recorded before the first is made. `harvesterID` is the UID of Harvester's `kube-system`.",
    opaque: true,
  });

const status = z.strictObject({
  ...providerStatus,
  home: harvesterHome,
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
            "A [HarvesterCluster](#harvestercluster)'s spec. `server` and `controlPlaneEndpoint` are descriptive.",
          opaque: true,
        }),
      }),
    })
    .optional(),
  status: z
    .strictObject(providerStatus)
    .optional()
    .meta({ description: 'Descriptive.', opaque: true }),
});

export type HarvesterCluster = NamespacedObjectOf<typeof schema>;
export type HarvesterClusterSpec = z.output<typeof harvesterClusterFields>;
export type HarvesterHome = NonNullable<z.output<typeof harvesterHome>>;
export type HarvesterClusterTemplate = NamespacedObjectOf<typeof templateSchema>;

export const harvesterClusters: Kind<HarvesterCluster, 'HarvesterCluster'> = {
  apiVersion: PROVIDER_API_VERSION,
  kind: 'HarvesterCluster',
  plural: 'harvesterclusters',
  namespaced: true,
  description: 'What a Cluster API cluster has on Harvester, apart from its machines.',
  crdLabels: CONTRACT_LABELS,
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
    apiVersion: PROVIDER_API_VERSION,
    kind: 'HarvesterClusterTemplate',
    plural: 'harvesterclustertemplates',
    shortNames: ['hvct'],
    categories: ['cluster-api'],
    namespaced: true,
    description: 'A pattern for clusters, read by claims and by a ClusterClass.',
    crdLabels: CONTRACT_LABELS,
    statusIs: 'plain',
    columns: [ageColumn],
    schema: templateSchema,
  };
