import { z } from 'zod';
import { addonStatus } from './addon.ts';
import * as fields from './fields.ts';
import { autoscalerStatus } from './autoscaler.ts';
import { awsNetwork } from './aws-account.ts';
import { backupsStatus } from './backups.ts';
import { credentialsStatus } from './cluster-access.ts';
import { claimSpec } from './cluster-claim.ts';
import { harvesterClusterFields } from './harvester-cluster.ts';
import { harvesterMachineFields } from './harvester-machine.ts';
import {
  ageColumn,
  column,
  messageColumn,
  wide,
  type Kind,
  type NamespacedObjectOf,
} from './kind.ts';
import { operations } from './operations.ts';
import { recovery, restoreRequest } from './recovery.ts';
import { matching, withRules, type Rule } from './rules.ts';
import { STATES } from './status.ts';
import { MAX_POOLS, poolStatus, workerPoolFields } from './worker-pools.ts';

const copiedFromClaim = <Block extends z.ZodType>(block: Block, description: string): Block =>
  block.meta({ description, opaque: true });

const isSet = (field: string): string => `${field.replaceAll('.', '.?')}.hasValue()`;

/** A rule that the named fields of the block at `path` cannot change. */
function immutable(path: string, ...names: string[]): Rule<unknown> {
  // Comparing optional values would be shorter, but the API server cannot bound its cost.
  const isKept = (name: string): string => {
    const field = path ? `${path}.${name}` : name;
    const now = `self.${field}`;
    const before = `oldSelf.${field}`;
    return `(${isSet(now)} ? ${isSet(before)} && ${now} == ${before} : !${isSet(before)})`;
  };
  const where = path ? ` in ${path}` : '';
  return {
    cel: names.map(isKept).join(' && '),
    message: `${names.join(', ')}${where} cannot be changed; claim a new cluster instead`,
  };
}

const VSPHERE_SIZE_AND_IMAGE = [
  'vcenterCpuNum',
  'vcenterMemSize',
  'vcenterDiskSize',
  'vcenterTemplate',
  'masterSize',
];

const spec = withRules(
  claimSpec.extend({
    workerPools: copiedFromClaim(
      claimSpec.shape.workerPools,
      "The claim's `workerPools`, as update claims have changed them.",
    ),
    providerAwsSpec: copiedFromClaim(
      claimSpec.shape.providerAwsSpec,
      "A copy of the claim's `providerAwsSpec`.",
    ),
    providerVsphereSpec: copiedFromClaim(
      claimSpec.shape.providerVsphereSpec,
      "A copy of the claim's `providerVsphereSpec`, with the account's defaults filled in and without `vmPassword`.",
    ),
    providerHarvesterSpec: copiedFromClaim(
      claimSpec.shape.providerHarvesterSpec,
      "A copy of the claim's `providerHarvesterSpec`.",
    ),
    image: z
      .string()
      .min(1)
      .max(255)
      .optional()
      .describe(
        "An AMI id, a vSphere template or a Harvester image to use instead of the account's image. It applies only to the `version` that the spec has when this field is set.",
      ),
    operations: operations.optional().meta({
      description: "Overrides fields of the CloudAccount's `spec.operations` for this cluster.",
      opaque: true,
    }),
    id: matching(/^[a-z0-9]{16}$/, 16, 'must be 16 lower-case letters and digits').describe(
      'A random id that Slipway generates once. Every name, tag and idempotency token on the platform is derived from it.',
    ),
    accountName: fields.objectName.describe('The CloudAccount with which the cluster is built.'),
    claim: z
      .strictObject({
        name: fields.objectName.describe('The name of the ClusterClaim.'),
        specDigest: z.string().max(64).describe("A digest of the claim's spec as it was approved."),
      })
      .describe('The ClusterClaim, in this namespace, for which the cluster is built.'),
    awsNetwork: awsNetwork.optional().meta({
      description:
        "AWS only: a copy of the account's `aws.network`, taken when the claim was approved.",
      opaque: true,
    }),
    ranges: z
      .strictObject({ podCIDR: fields.cidr, serviceCIDR: fields.cidr })
      .optional()
      .describe(
        "On vSphere and Harvester: the cluster's `podCIDR` and `serviceCIDR`, fixed when the claim was approved.",
      ),
    harvester: z
      .strictObject({
        cluster: harvesterClusterFields,
        master: harvesterMachineFields,
        worker: harvesterMachineFields,
        pools: z.record(z.string(), harvesterMachineFields).optional(),
      })
      .optional()
      .meta({
        description:
          'Harvester only: copies of the `cluster`, `master` and `worker` templates, and under `pools` of the template of each pool that names one. They are taken when a claim is approved.',
        opaque: true,
      }),
  }),
  immutable(
    '',
    'clusterName',
    'provider',
    'id',
    'accountName',
    'claim',
    'awsNetwork',
    'ranges',
    'providerHarvesterSpec',
  ),
  immutable('providerAwsSpec', 'region'),
  immutable(
    'providerVsphereSpec',
    ...Object.keys(claimSpec.shape.providerVsphereSpec.unwrap().shape).filter(
      (name) => !VSPHERE_SIZE_AND_IMAGE.includes(name),
    ),
  ),
  immutable('harvester', 'cluster'),
);

const machine = z.strictObject({
  name: z
    .string()
    .describe(
      'The name of the machine, which is unique in the cluster. A replacement gets a new name.',
    ),
  role: z.enum(['master', 'worker']).describe('Whether the machine is a master or a worker.'),
  pool: z
    .string()
    .optional()
    .describe('The pool of a worker. Absent for the pool named `default`.'),
  phase: z
    .enum(['Planned', 'Booting', 'Joined', 'Failed', 'Draining', 'Removing'])
    .describe(
      'The phase of the machine. Slipway records a machine as `Planned` before it creates it. A `Draining` machine may still return to service, for example if its pods do not leave.',
    ),
  version: z.string().optional().describe('The Kubernetes version of the machine.'),
  shape: z
    .string()
    .optional()
    .describe(
      "A digest of the machine's size, and of the image if the spec names one. Slipway replaces the machine when the spec gives a different digest.",
    ),
  since: fields.time.optional().describe('When the machine began to boot or to drain.'),
  joinedAt: fields.time.optional().describe('When the machine joined the cluster as a Node.'),
  unhealthySince: fields.time
    .optional()
    .describe(
      'Since when the machine has been unhealthy. `repairAfterSeconds` counts from this time.',
    ),
  renewsAt: fields.time
    .optional()
    .describe('For a master: when Slipway replaces it, so that its certificates do not expire.'),
  unwantedSince: fields.time
    .optional()
    .describe('Since when the autoscaler has named this machine for removal.'),
  providerID: z
    .string()
    .optional()
    .describe("The provider ID, by which Slipway finds the machine's Node."),
  nodeName: z.string().optional().describe("The name of the machine's Node."),
  address: z
    .string()
    .optional()
    .describe(
      'The private address of the machine. An address from a vSphere pool is recorded before the machine is created.',
    ),
  zone: z
    .string()
    .optional()
    .describe(
      "The machine's availability zone on AWS, the account's zone on vSphere, or the zone of its host on Harvester.",
    ),
});

const status = z.strictObject({
  phase: z
    .enum(STATES)
    .optional()
    .describe(
      "The state of the cluster's lifecycle. It first becomes `Ready` when the cluster has been built and registered.",
    ),
  endpoint: z.string().optional().describe('The address of the API server, as `host:port`.'),
  version: z.string().optional().describe('The Kubernetes version that every machine has reached.'),
  controlPlaneVersion: z
    .string()
    .max(16)
    .optional()
    .describe(
      'The Kubernetes version of the newest master. `spec.version` cannot be set to a lower version.',
    ),
  masterNum: z.int().optional().describe('The number of masters after the last completed change.'),
  workerNum: z
    .int()
    .optional()
    .describe('The number of workers in the default pool after the last completed change.'),
  workerPools: z.array(workerPoolFields).max(MAX_POOLS).optional().meta({
    description: 'The `spec.workerPools` after the last completed change.',
    opaque: true,
  }),
  pools: z
    .array(poolStatus)
    .optional()
    .describe('The present state of each of `spec.workerPools`.'),
  autoscaler: autoscalerStatus
    .optional()
    .describe('The cluster-autoscaler that Slipway runs while a pool has `autoscale`.'),
  clusterLabels: z
    .record(z.string(), z.string())
    .optional()
    .describe('The `spec.clusterLabels` with which the Cluster was last registered.'),
  addons: z
    .array(addonStatus)
    .optional()
    .describe(
      "The account's add-ons that have a `source`, as of the last time that they were applied.",
    ),
  image: z.string().optional().describe('The image that new machines boot from.'),
  imageFor: z
    .string()
    .optional()
    .describe(
      "A digest of the version, the account's image entry and the last retry. Slipway chooses `image` again when the digest changes.",
    ),
  snapshot: z
    .strictObject({ place: z.string(), version: z.string(), time: fields.time })
    .optional()
    .describe(
      "The latest etcd snapshot: the `place` where it is stored, the cluster's `version` at the time, and the `time` when it was taken.",
    ),
  expiresAt: fields.time
    .optional()
    .describe('When `spec.lifetimeSeconds` runs out and Slipway deletes the cluster.'),
  checkedAt: fields.time
    .optional()
    .describe('When Slipway last checked the health of the machines.'),
  readyNodes: z
    .int()
    .optional()
    .describe(
      'The number of Ready nodes at that check. Slipway checks the machines again when the number of Ready nodes changes.',
    ),
  reviewAt: fields.time.optional().describe('When the next repair or certificate renewal is due.'),
  repairs: z
    .strictObject({ retry: z.string(), times: z.array(fields.time) })
    .optional()
    .describe(
      'The `times` of the repairs in the last 24 hours, which count toward `maxRepairsPerDay`. `retry` is the retry request at which the count last started again.',
    ),
  outage: z
    .strictObject({ unreachableSince: fields.time.optional(), endedAt: fields.time.optional() })
    .optional()
    .describe(
      'Present if the cluster has been unreachable or has had too many unhealthy machines. `repairAfterSeconds` then counts from `endedAt`, the end of that outage, at the earliest.',
    ),
  nextOrdinals: z
    .strictObject({ master: z.int(), worker: z.int() })
    .optional()
    .describe(
      'The numbers that the next master and the next worker get in their names, so that no name is used twice.',
    ),
  zones: z
    .strictObject({ master: z.array(z.string()), worker: z.array(z.string()) })
    .optional()
    .describe(
      'The zone of each `master` and each `worker` that the cluster should have. When a machine is lost, its entry stays, so that the replacement is created in the same zone.',
    ),
  platformID: z
    .string()
    .optional()
    .describe(
      'Identifies the vCenter or Harvester on which the cluster was built. If the account comes to lead to a different one, Slipway does nothing there for this cluster.',
    ),
  restore: z
    .strictObject({ retry: z.string().optional() })
    .optional()
    .describe(
      'Present while this object comes from a backup that may be out of date. Slipway changes no machine until the spec matches the real cluster, or until a new `slipway retry` accepts the difference. `retry` holds the earlier retry request, which does not count.',
    ),
  backups: backupsStatus
    .optional()
    .describe("The cluster's backups, if its account has `spec.backups`."),
  restoreRequest: restoreRequest
    .optional()
    .describe('The latest request to restore the cluster from a snapshot of its etcd.'),
  recovery: recovery.optional().describe('The latest restore from a snapshot, finished or not.'),
  credentials: credentialsStatus
    .optional()
    .describe("The owner's and the hub's credentials for the cluster. It holds no secret."),
  observedUID: fields.observedUID,
  machines: z.array(machine).optional().describe('All machines of the cluster.'),
  lastError: z
    .string()
    .optional()
    .describe('Why the current step is being retried, or why it is slow.'),
  conditions: fields.conditions,
  ...fields.lifecycleStatus,
});

/** CEL for a number that orders versions: v1.34.3 becomes 340003. */
const rank = (version: string): string =>
  `int(${version}.split('.')[1]) * 10000 + int(${version}.split('.')[2])`;

const schema = withRules(
  z.strictObject({ spec, status: status.optional() }),
  {
    cel: 'oldSelf.?status.?version.hasValue() || self.spec == oldSelf.spec',
    message:
      'the spec of a ProvisionedCluster cannot be changed before it is built; wait until it has a status.version',
  },
  {
    cel: `self.spec.version == oldSelf.spec.version || !oldSelf.?status.?controlPlaneVersion.hasValue() || ${rank('self.spec.version')} >= ${rank('oldSelf.status.controlPlaneVersion')}`,
    message:
      'a cluster cannot be downgraded; set spec.version to status.controlPlaneVersion or later',
  },
);

export type ProvisionedCluster = NamespacedObjectOf<typeof schema>;
export type ProvisionedClusterStatus = z.output<typeof status>;
export type Machine = z.output<typeof machine>;
export type MachineRole = Machine['role'];
/** Machines that are made alike: the masters, or the workers of one pool. A Machine names its own group. */
export type MachineGroup = Pick<Machine, 'role' | 'pool'>;

export const provisionedClusters: Kind<ProvisionedCluster, 'ProvisionedCluster'> = {
  apiVersion: 'slipway.dev/v1alpha1',
  kind: 'ProvisionedCluster',
  plural: 'provisionedclusters',
  namespaced: true,
  description:
    'A ProvisionedCluster is a cluster that Slipway builds and maintains for an approved ClusterClaim. `slipway delete` deletes this object and tears the cluster down; a plain delete is refused.',
  columns: [
    column('Provider', '.spec.provider'),
    column('Version', '.spec.version'),
    column('Masters', '.spec.masterNum', 'integer'),
    column('Workers', '.spec.workerNum', 'integer'),
    column('Phase', '.status.phase'),
    wide(column('Endpoint', '.status.endpoint')),
    wide(messageColumn),
    ageColumn,
  ],
  schema,
};
