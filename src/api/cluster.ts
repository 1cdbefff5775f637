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
import { peerStatus, peeringSettings } from './peering-settings.ts';
import { matching, withRules } from './rules.ts';
import { groupIn, RESERVED_GROUPS } from './tenancy.ts';

const taint = z.strictObject({
  key: z.string().describe('The key of the taint.'),
  value: z.string().optional().describe('The value of the taint.'),
  effect: z
    .enum(['NoSchedule', 'PreferNoSchedule', 'NoExecute'])
    .describe(
      'The effect on Applications that do not tolerate the taint. `NoSchedule` keeps new replicas away, and `PreferNoSchedule` makes this cluster a last choice. `NoExecute` keeps new replicas away, and also moves those of Applications that have `failover`.',
    ),
  timeAdded: fields.time
    .optional()
    .describe(
      'When the taint was added. If unset, Slipway uses the time at which it first saw the taint.',
    ),
});

const KIND_AND_GROUP = /^[A-Z][A-Za-z0-9]*([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/;

const allowedKind = withRules(
  z.string().max(317),
  {
    cel: `self.matches(r'${KIND_AND_GROUP.source}')`,
    holds: (value) => KIND_AND_GROUP.test(value),
    message:
      'must be a kind and its API group, such as Certificate.cert-manager.io, or a core kind, such as LimitRange',
  },
  {
    cel: `!(self.substring(self.indexOf('.') + 1) in ['${RESERVED_GROUPS.join("', '")}'])`,
    holds: (value) => !RESERVED_GROUPS.includes(groupIn(value)),
    message:
      "teams may never deliver RBAC or Slipway's own kinds; deliver those from an administrative namespace",
  },
);

const spec = withRules(
  z.strictObject({
    id: z
      .string()
      .optional()
      .describe(
        "Distinguishes this cluster from an earlier cluster of the same name. Change it to confirm that the credentials now lead to a new cluster. `slipway join` sets it to the UID of the cluster's `kube-system` namespace.",
      ),
    region: z
      .string()
      .optional()
      .describe(
        'The region of the cluster. It can be any text. Applications and cluster selectors choose clusters by it.',
      ),
    cloudArea: fields.cloudArea
      .optional()
      .describe(
        'Whether the cluster is in a public or a private cloud. If unset, it counts as `public`.',
      ),
    taints: z
      .array(taint)
      .optional()
      .describe(
        'Taints keep Applications off this cluster unless they tolerate them. Distributions ignore taints.',
      ),
    apiServer: matching(
      /^(https:\/\/[^\s@]+)?$/,
      2048,
      'must be a URL, such as https://api.example:6443',
    )
      .optional()
      .describe(
        "The URL of the member's API server. If `secretRef` is also set, this URL replaces the server in that kubeconfig.",
      ),
    caData: fields.bytes
      .optional()
      .describe("The API server's CA certificate, as base64-encoded PEM."),
    certData: fields.bytes.optional().describe('A client certificate, as base64-encoded PEM.'),
    keyData: fields.bytes
      .optional()
      .describe('The private key of the client certificate, as base64-encoded PEM.'),
    token: fields.bytes.optional().describe('A base64-encoded bearer token.'),
    secretRef: fields.systemSecretKey
      .optional()
      .describe(
        'A Secret that holds a kubeconfig for the member. Use it instead of `caData`, `certData`, `keyData` and `token`.',
      ),
    proxyURL: fields.proxyURL
      .optional()
      .describe('An HTTP CONNECT proxy through which the hub reaches the API server.'),
    allowedNamespaces: fields.allowedNamespaces
      .optional()
      .describe(
        'The hub namespaces that may deliver to this cluster. Each may deliver only into the namespace of the same name, and only if Slipway made that namespace for it or an administrator handed it over. `*` allows every namespace. If unset, only the administrative namespaces and `ownerNamespace` may deliver.',
      ),
    allowedKinds: z
      .array(allowedKind)
      .max(200)
      .optional()
      .describe(
        "The namespaced kinds that teams may deliver to this cluster besides the everyday ones, each as `Kind.group`, such as `Certificate.cert-manager.io`. A team gains whatever the kind's controller will do for it. RBAC and Slipway's own groups cannot be allowed.",
      ),
    requireApproval: z
      .boolean()
      .optional()
      .describe(
        "Protects this cluster: it takes no new revision from a team without an approval, whatever the team's own spec says. The administrative namespaces are exempt.",
      ),
    ownerNamespace: z
      .string()
      .max(63)
      .optional()
      .describe(
        'The hub namespace that claimed this cluster. That namespace may deliver anything to the cluster.',
      ),
    peering: peeringSettings
      .optional()
      .describe("Settings for this cluster's part in peerings. A Peering also works without them."),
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
      'Whether Slipway may use the cluster. An administrator writes `Approved` or `Rejected`. Slipway changes `Approved` to `Offline` while its probes fail, and back when one succeeds.',
    ),
  lastKeepAliveTime: fields.time
    .optional()
    .describe(
      'The latest answer to a probe that the watcher has recorded. It records one with each change of status, and at least once in its `--inventory-interval`.',
    ),
  silentSince: fields.time
    .optional()
    .describe(
      'Set from the first probe that fails or is late until the next answer. Meanwhile every watcher probes the member.',
    ),
  probeError: z
    .string()
    .optional()
    .describe(
      "Why the probes fail. It is set once they have failed for the watcher's `--offline-after` seconds.",
    ),
  failoverClock: z
    .strictObject({
      startedAt: fields.time.describe(
        "The time from which an Application's `failover.afterSeconds` is counted.",
      ),
      validUntil: fields.time.describe(
        'When the clock expires. The watcher keeps extending this time while it can tell that the cluster is down.',
      ),
    })
    .optional()
    .describe(
      'The timer for failover. It is set while the Cluster is Offline and the cause appears to lie in the member, not in the hub.',
    ),
  identity: clusterIdentity
    .optional()
    .describe(
      'Identifies the actual cluster behind this Cluster. Slipway learns it at the first probe.',
    ),
  identityConflict: z
    .strictObject({
      reason: z
        .string()
        .describe(
          '`DifferentCluster` if the credentials lead to another cluster than before. `SameCluster` if another Cluster already refers to the same cluster.',
        ),
      message: z.string().describe('What Slipway found, and how to resolve the conflict.'),
    })
    .optional()
    .describe(
      "Set if the cluster's identity is not the expected one. Slipway sends nothing to the cluster while this is set.",
    ),
  kubernetesVersion: z.string().optional().describe("The version of the member's API server."),
  readyNodeCount: z.int().optional().describe('The number of nodes that are Ready.'),
  unhealthNodeCount: z.int().optional().describe('The number of nodes that are not Ready.'),
  capacity: quantities.optional().describe('The total capacity of all nodes.'),
  allocatable: quantities.optional().describe('The total allocatable resources of all nodes.'),
  infrastructureLabels: z
    .record(z.string(), z.string())
    .optional()
    .describe(
      'The labels that Slipway derives for this Cluster from the Infrastructure object inside the member.',
    ),
  taintsSeen: z
    .record(z.string(), fields.time)
    .optional()
    .describe('When Slipway first saw each NoExecute taint that has no `timeAdded`.'),
  peering: peerStatus
    .optional()
    .describe(
      'Set once Slipway has prepared the cluster for peering, because `spec.peering.enabled` is true or because it is the provider of a Peering.',
    ),
  conditions: fields.conditions,
  ...fields.lifecycleStatus,
});

const schema = z.strictObject({ spec: spec.optional(), status: status.optional() });

export type Cluster = ObjectOf<typeof schema>;
export type ClusterState = z.output<typeof status>['state'];

/** A new value of this annotation makes the next probe take an inventory and record its answer. */
export const REFRESH_ANNOTATION = 'slipway.dev/refresh';

export const stateOf = (cluster: Cluster): ClusterState =>
  cluster.status?.state ?? stateFromAnnotation(cluster);

/** Whether Slipway may send requests to the cluster on behalf of other objects. */
export const isUsable = (cluster: Cluster): boolean =>
  stateOf(cluster) === 'Approved' && !identityProblemOf(cluster);

/**
 * Why nothing may be sent to the cluster, apart from its state. A newly approved Cluster must
 * answer one probe first, because it may turn out to be a second name for another member.
 */
export function identityProblemOf(cluster: Cluster): Problem | undefined {
  const { identityConflict, lastKeepAliveTime } = cluster.status ?? {};
  if (identityConflict) return identityConflict;
  return stateOf(cluster) === 'Approved' && !lastKeepAliveTime
    ? {
        reason: 'Probing',
        message: `Cluster ${cluster.metadata.name} has not answered its first probe, which Slipway needs in order to identify the cluster`,
      }
    : undefined;
}

/**
 * The approval or rejection that the annotation records, which survives a restore that drops
 * status. The annotation includes the Cluster's name, so that a copy of the manifest under another
 * name does not inherit the decision.
 */
export const stateFromAnnotation = ({ metadata }: Cluster): Exclude<ClusterState, 'Offline'> =>
  (['Approved', 'Rejected'] as const).find(
    (state) => metadata.annotations?.[annotations.decision] === `${state}/${metadata.name}`,
  ) ?? 'Pending';

export const clusters: Kind<Cluster, 'Cluster'> = {
  apiVersion: 'rocket.hextech.io/v1alpha1',
  kind: 'Cluster',
  plural: 'clusters',
  namespaced: false,
  description:
    "A Cluster registers a member of the fleet. It says how the hub reaches the member and which namespaces may deliver to it, and it reports the member's health.",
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
