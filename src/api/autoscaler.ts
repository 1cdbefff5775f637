// What Slipway and cluster-autoscaler's `clusterapi` provider share: two kinds, and the names of their annotations.
import { z } from 'zod';
import type { Resource } from '../kube/objects.ts';
import { ageColumn, column, wide, type Kind, type NamespacedObjectOf } from './kind.ts';
import { SYSTEM_NAMESPACE } from './names.ts';
import { withRules } from './rules.ts';

/**
 * The autoscaler gets this as `CAPI_GROUP`. Where several groups have `machines`, kubectl takes the first in
 * the alphabet, so this name comes after `cluster.x-k8s.io` and `machine.openshift.io`.
 */
export const AUTOSCALER_GROUP = 'scaling.slipway.dev';

/** The name of the autoscaler's Deployment, ServiceAccount, RoleBinding and Secret. */
export const AUTOSCALER_NAME = 'cluster-autoscaler';

export const AUTOSCALER_NAMESPACE_PREFIX = 'slipway-autoscaler-';

export const autoscalerNamespaceOf = ({ id }: { id: string }): string =>
  AUTOSCALER_NAMESPACE_PREFIX + id;

/** The ClusterRoles that are bound in an autoscaler's namespace: one to Slipway, and one to the autoscaler. */
export const autoscalerRoleNames = {
  manager: 'slipway-autoscaler-manager',
  autoscaler: 'slipway-autoscaler',
} as const;

/** The ConfigMap that the install option creates. Slipway takes its presence to mean that it has the rights. */
export const AUTOSCALER_SETTINGS = { namespace: SYSTEM_NAMESPACE, name: 'slipway-autoscaling' };

export const DEFAULT_AUTOSCALER_REPOSITORY = 'registry.k8s.io/autoscaling/cluster-autoscaler';

const CAPACITY = 'capacity.cluster-autoscaler.kubernetes.io';

export const autoscalerAnnotations = {
  minSize: `${AUTOSCALER_GROUP}/cluster-api-autoscaler-node-group-min-size`,
  maxSize: `${AUTOSCALER_GROUP}/cluster-api-autoscaler-node-group-max-size`,
  /** On a Machine, with any value. The autoscaler sets it, and then lowers the count. */
  deleteMachine: `${AUTOSCALER_GROUP}/delete-machine`,
  cpu: `${CAPACITY}/cpu`,
  memory: `${CAPACITY}/memory`,
  disk: `${CAPACITY}/ephemeral-disk`,
  gpuCount: `${CAPACITY}/gpu-count`,
  gpuType: `${CAPACITY}/gpu-type`,
  labels: `${CAPACITY}/labels`,
  taints: `${CAPACITY}/taints`,
} as const;

/** On a Machine: the name of its MachineSet. */
export const MACHINE_SET_LABEL = `${AUTOSCALER_GROUP}/machine-set`;

/** A Machine has this only while its machine is being retired, so that it can show a deletion timestamp. */
export const RETIRING_FINALIZER = `${AUTOSCALER_GROUP}/retiring`;

/** The autoscaler puts this taint on a Node that it has cordoned and is about to give up. */
export const TO_BE_DELETED_TAINT = 'ToBeDeletedByClusterAutoscaler';

const count = z.int().min(0).max(500);

const machineSetSchema = z.strictObject({
  spec: withRules(
    z.strictObject({
      replicas: count.describe(
        'How many machines the group is to have. The autoscaler sets it through the `scale` subresource.',
      ),
      minReplicas: count.describe("This group's share of the pool's `autoscale.min`."),
      maxReplicas: count.describe("This group's share of the pool's `autoscale.max`."),
      held: z
        .boolean()
        .describe(
          'Whether Slipway is upgrading or replacing machines of the cluster. `replicas` cannot be lowered meanwhile.',
        ),
      pool: z.string().describe('The name of the pool.'),
      zone: z.string().optional().describe('The zone of the machines, if the platform has zones.'),
      clusterUID: z
        .string()
        .describe(
          'The UID of the ProvisionedCluster. A MachineSet from a backup has an older one, and Slipway does not trust its count.',
        ),
      selector: z
        .strictObject({ matchLabels: z.record(z.string(), z.string()) })
        .describe("Selects the group's Machines."),
    }),
    {
      cel: 'self.replicas >= self.minReplicas && self.replicas <= self.maxReplicas',
      holds: ({ replicas, minReplicas, maxReplicas }) =>
        replicas >= minReplicas && replicas <= maxReplicas,
      message:
        "replicas must be between minReplicas and maxReplicas; to change these, change the pool's autoscale with an update claim",
    },
    {
      // Slipway itself lowers the count of a held group if an approved change has lowered its maximum.
      cel: '!oldSelf.held || self.replicas >= oldSelf.replicas || self.maxReplicas < oldSelf.replicas',
      message:
        'replicas cannot be lowered while Slipway upgrades or replaces machines of this cluster; try again when that is done',
    },
  ),
  status: z
    .strictObject({ replicas: z.int().describe('How many Machines the group has.') })
    .optional(),
});

export type MachineSet = NamespacedObjectOf<typeof machineSetSchema>;

export const machineSets: Kind<MachineSet, 'MachineSet'> = {
  apiVersion: `${AUTOSCALER_GROUP}/v1alpha1`,
  kind: 'MachineSet',
  plural: 'machinesets',
  namespaced: true,
  description:
    "A MachineSet is one zone of an autoscaled pool, and one of cluster-autoscaler's node groups. Slipway creates it.",
  isInternal: true,
  isScalable: true,
  statusMode: 'plain',
  columns: [
    column('Min', '.spec.minReplicas', 'integer'),
    column('Max', '.spec.maxReplicas', 'integer'),
    column('Desired', '.spec.replicas', 'integer'),
    column('Current', '.status.replicas', 'integer'),
    column('Held', '.spec.held'),
    ageColumn,
  ],
  schema: machineSetSchema,
};

const machineSchema = z.strictObject({
  spec: z.strictObject({
    providerID: z
      .string()
      .optional()
      .describe("The provider ID of the machine's Node, once the machine has been launched."),
  }),
  status: z
    .strictObject({
      nodeRef: z
        .strictObject({ kind: z.string(), name: z.string() })
        .optional()
        .describe("The machine's Node, once it has joined."),
    })
    .optional(),
});

/** Named so because `Machine` is an entry of a ProvisionedCluster's `status.machines`. */
export type MachineObject = NamespacedObjectOf<typeof machineSchema>;

export const machineObjects: Kind<MachineObject, 'Machine'> = {
  apiVersion: machineSets.apiVersion,
  kind: 'Machine',
  plural: 'machines',
  namespaced: true,
  description:
    'A Machine shows cluster-autoscaler one machine of an autoscaled pool. Slipway creates it, and deleting it removes no machine.',
  isInternal: true,
  statusMode: 'plain',
  columns: [
    column('Node', '.status.nodeRef.name'),
    wide(column('ProviderID', '.spec.providerID')),
    ageColumn,
  ],
  schema: machineSchema,
};

export const autoscalerKinds: readonly Resource[] = [machineSets, machineObjects];

export const autoscalerStatus = z.strictObject({
  namespace: z
    .string()
    .describe('The namespace on the hub that holds the autoscaler, its MachineSets and Machines.'),
  image: z.string().optional().describe("The autoscaler's image."),
  state: z
    .enum(['Starting', 'Running', 'Failing'])
    .describe('`Running` once its Deployment is available.'),
  message: z.string().optional().describe('Why it is `Failing`.'),
  zones: z
    .record(z.string(), z.array(z.string()))
    .optional()
    .describe('The zones in which each autoscaled pool has a MachineSet.'),
  observed: z
    .string()
    .optional()
    .describe(
      'A digest of what the last health check read in that namespace. Slipway checks again when it changes.',
    ),
});

export type AutoscalerStatus = z.output<typeof autoscalerStatus>;
