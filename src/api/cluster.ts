import { z } from 'zod';
import * as fields from './fields.ts';
import type { Problem } from '../common/failures.ts';
import { clusterIdentity } from './cluster-identity.ts';
import {
  ageColumn,
  column,
  messageColumn,
  readyColumn,
  wide,
  type Kind,
  type ObjectOf,
} from './kind.ts';
import { annotations } from './names.ts';
import { peer, peeringSettings } from './peering-settings.ts';
import { matching, withRules } from './rules.ts';

const taint = z.strictObject({
  key: z.string().describe('The name of the taint.'),
  value: z.string().optional().describe('Its value.'),
  effect: z.enum(['NoSchedule', 'PreferNoSchedule', 'NoExecute']).describe('Its strength.'),
  timeAdded: fields.time
    .optional()
    .describe('When it was added. Absent means when Slipway first saw it.'),
});

const spec = withRules(
  z.strictObject({
    id: z
      .string()
      .optional()
      .describe(
        'Tells this cluster from another of the same name: change it to accept that the credentials lead to a new cluster. `slipway join` uses the UID of its `kube-system` namespace.',
      ),
    region: z
      .string()
      .optional()
      .describe(
        'Where the cluster is, in your own terms. Applications and selectors choose by it.',
      ),
    cloudArea: fields.cloudArea
      .optional()
      .describe('Which kind of cloud it is in. Absent counts as `public`.'),
    taints: z
      .array(taint)
      .optional()
      .describe('Keep Applications off it. Distributions ignore them.'),
    apiServer: matching(
      /^(https:\/\/[^\s@]+)?$/,
      2048,
      'must be a URL, such as https://api.example:6443',
    )
      .optional()
      .describe("The member's API server. With `secretRef`, it replaces the kubeconfig's server."),
    caData: fields.bytes.optional().describe("The API server's CA: PEM, in base64."),
    certData: fields.bytes.optional().describe('A client certificate: PEM, in base64.'),
    keyData: fields.bytes.optional().describe("The client certificate's key: PEM, in base64."),
    token: fields.bytes.optional().describe('A bearer token, in base64.'),
    secretRef: fields.systemSecretKey
      .optional()
      .describe('A kubeconfig to use instead of the inline credentials.'),
    proxyURL: fields.proxyURL
      .optional()
      .describe('An HTTP CONNECT proxy through which the hub reaches the API server.'),
    allowedNamespaces: fields.allowedNamespaces
      .optional()
      .describe(
        'The hub namespaces that may deliver into their namesake here, or `*`. Absent means none.',
      ),
    ownerNamespace: z
      .string()
      .max(63)
      .optional()
      .describe('The hub namespace that claimed this cluster, and may deliver anything to it.'),
    peering: peeringSettings
      .optional()
      .describe('How it takes part in peerings. A Peering works without this.'),
  }),
  {
    cel: 'has(self.certData) == has(self.keyData)',
    holds: ({ certData, keyData }) => (certData === undefined) === (keyData === undefined),
    message: 'certData and keyData go together; set both or neither',
  },
  {
    cel: '!has(self.secretRef) || !(has(self.caData) || has(self.certData) || has(self.token))',
    holds: ({ secretRef, caData, certData, token }) =>
      !secretRef || (caData ?? certData ?? token) === undefined,
    message: 'give credentials either in secretRef or inline (caData, certData, token), not both',
  },
);

const quantities = z.record(z.string(), z.union([z.int(), z.string()]));

const status = z.strictObject({
  state: z
    .enum(['Pending', 'Approved', 'Rejected', 'Offline'])
    .default('Pending')
    .describe(
      'An administrator writes Approved or Rejected. The monitor moves between Approved and Offline.',
    ),
  lastKeepAliveTime: fields.time.optional().describe('When a probe last succeeded.'),
  probeError: z
    .string()
    .optional()
    .describe('Why probes fail, once they have failed for long enough to count as offline.'),
  failoverClock: z
    .strictObject({
      startedAt: fields.time.describe("An Application's `failover.afterSeconds` count from here."),
      validUntil: fields.time.describe('The clock stops here, unless the monitor renews it.'),
    })
    .optional()
    .describe("Set while it is Offline and the fault appears to be its own, and not the hub's."),
  identity: clusterIdentity
    .optional()
    .describe('The cluster that this name stands for, as learnt at the first probe.'),
  identityConflict: z
    .strictObject({
      reason: z.string().describe('`DifferentCluster` or `SameCluster`.'),
      message: z.string().describe('What was found, and the way out.'),
    })
    .optional()
    .describe(
      'Why nothing is sent to it: it leads to another cluster, or is a second name for one.',
    ),
  kubernetesVersion: z.string().optional().describe("The API server's version."),
  readyNodeCount: z.int().optional().describe('Nodes that are Ready.'),
  unhealthNodeCount: z.int().optional().describe('Nodes that are not.'),
  capacity: quantities.optional().describe('The capacity of all nodes, added up.'),
  allocatable: quantities.optional().describe('What all nodes offer to pods, added up.'),
  infrastructureLabels: z
    .record(z.string(), z.string())
    .optional()
    .describe(
      "What the member's own Infrastructure says, as the labels that it gives this Cluster.",
    ),
  taintsSeen: z
    .record(z.string(), fields.time)
    .optional()
    .describe('When each NoExecute taint without a `timeAdded` was first seen.'),
  peering: peer
    .optional()
    .describe('Set once it has been prepared, by `spec.peering.enabled` or as a provider.'),
  conditions: fields.conditions,
  ...fields.lifecycleStatus,
});

const schema = z.strictObject({ spec: spec.optional(), status: status.optional() });

export type Cluster = ObjectOf<typeof schema>;
export type ClusterState = z.output<typeof status>['state'];

export const stateOf = (cluster: Cluster): ClusterState =>
  cluster.status?.state ?? notedStateOf(cluster);

/** Whether Slipway may act in it. */
export const isUsable = (cluster: Cluster): boolean =>
  stateOf(cluster) === 'Approved' && !blockerOf(cluster);

/**
 * Why nothing may be sent to it, apart from its state. Until its first answer, it may turn out to
 * be a second name for another member.
 */
export function blockerOf(cluster: Cluster): Problem | undefined {
  const { identityConflict, lastKeepAliveTime } = cluster.status ?? {};
  if (identityConflict) return identityConflict;
  return stateOf(cluster) === 'Approved' && !lastKeepAliveTime
    ? {
        reason: 'Probing',
        message: `Cluster ${cluster.metadata.name} has yet to answer the probe that shows which cluster it is`,
      }
    : undefined;
}

/** The decision as a backup has it. The name keeps it from passing to a copy of the manifest. */
export const notedStateOf = ({ metadata }: Cluster): Exclude<ClusterState, 'Offline'> =>
  (['Approved', 'Rejected'] as const).find(
    (state) => metadata.annotations?.[annotations.decision] === `${state}/${metadata.name}`,
  ) ?? 'Pending';

export const clusters: Kind<Cluster, 'Cluster'> = {
  apiVersion: 'rocket.hextech.io/v1alpha1',
  kind: 'Cluster',
  plural: 'clusters',
  namespaced: false,
  description:
    'A member of the fleet: how to reach it, who may deliver to it, and how it is doing.',
  columns: [
    column('CloudArea', '.spec.cloudArea'),
    column('Region', '.spec.region'),
    column('State', '.status.state'),
    readyColumn,
    column('Version', '.status.kubernetesVersion'),
    column('Nodes', '.status.readyNodeCount', 'integer'),
    wide(messageColumn),
    ageColumn,
  ],
  schema,
};
