// A cluster's pools of workers, besides the default pool that `workerNum` describes.
import { z } from 'zod';
import { clusterLabels, labelKey, labelValue } from './cluster-labels.ts';
import * as fields from './fields.ts';
import { DEFAULT_POOL } from './names.ts';
import { eitherOf, matching, withRules, type Rule } from './rules.ts';

export const MAX_POOLS = 20;

/** A machine's name holds its cluster's name and its pool's, and has to fit in tags and object names. */
export const poolName = withRules(
  matching(
    /^[a-z]([-a-z0-9]*[a-z0-9])?$/,
    24,
    'must start with a letter and hold only lower-case letters, digits and "-"',
  ),
  {
    cel: `self != '${DEFAULT_POOL}'`,
    holds: (name) => name !== DEFAULT_POOL,
    message: `"${DEFAULT_POOL}" is the pool that workerNum describes; choose another name`,
  },
).describe('The name of the pool. Its Nodes have it in the label `slipway.dev/pool`.');

const count = z.int().min(0).max(500);

const autoscale = withRules(
  z.strictObject({
    min: count.describe('The fewest machines that the pool may have. It can be 0.'),
    max: count.min(1).describe('The most machines that the pool may have.'),
  }),
  {
    cel: 'self.min <= self.max',
    holds: ({ min, max }) => min <= max,
    message: 'min cannot be more than max',
  },
);

/** Kubernetes acts on these, or sets them itself from what the machine is. */
const KUBERNETES_OWN_LABEL =
  /^(node-role\.kubernetes\.io\/(control-plane|master)$|(beta\.|topology\.|failure-domain\.beta\.)?kubernetes\.io\/|node\.kubernetes\.io\/instance-type$)/;

const nodeLabels = withRules(clusterLabels, {
  cel: `self.all(key, !key.matches(r'${KUBERNETES_OWN_LABEL.source}'))`,
  holds: (given) => !Object.keys(given).some((key) => KUBERNETES_OWN_LABEL.test(key)),
  message:
    "Kubernetes itself labels a Node with its name, system, type and zone, and marks the masters; take that label out, and use the pool's zones to choose a zone",
});

const KUBERNETES_OWN_TAINT = /^node\.(cloudprovider\.)?kubernetes\.io\//;

const taint = z.strictObject({
  key: withRules(labelKey, {
    cel: `!self.matches(r'${KUBERNETES_OWN_TAINT.source}')`,
    holds: (key) => !KUBERNETES_OWN_TAINT.test(key),
    message: "Kubernetes uses this taint for a Node's own state; choose another key",
  }).describe('The key of the taint.'),
  value: labelValue.optional().describe('The value of the taint.'),
  effect: z
    .enum(['NoSchedule', 'PreferNoSchedule', 'NoExecute'])
    .describe('What happens to a Pod that does not tolerate the taint.'),
});

/** A list in which no two entries agree in all of `keys`. The API server checks that for a list of type map. */
export const keyedList = <Entry extends z.ZodType<Record<string, unknown>>>(
  list: z.ZodArray<Entry>,
  ...keys: (keyof z.output<Entry> & string)[]
): z.ZodArray<Entry> =>
  list
    .refine(
      (entries) =>
        new Set(entries.map((entry) => JSON.stringify(keys.map((key) => entry[key])))).size ===
        entries.length,
      `two entries have the same ${keys.join(' and ')}; take one out`,
    )
    .meta({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': keys });

export const vsphereSize = (what: string, fallback: string) => ({
  cpus: z.int().min(2).optional().describe(`The number of CPUs of ${what}. ${fallback}`),
  memoryMiB: z.int().min(2048).optional().describe(`The memory of ${what}, in MiB. ${fallback}`),
  diskGiB: z
    .int()
    .min(20)
    .optional()
    .describe(`The size of the first disk of ${what}, in GiB. ${fallback}`),
});

export const zoneList = (fewest: number) =>
  z
    .array(labelValue.min(1))
    .min(fewest)
    .max(10)
    .refine((zones) => new Set(zones).size === zones.length, 'a zone is named twice; take one out')
    .meta({ 'x-kubernetes-list-type': 'set' });

/** The fields of a pool that describe its machines, one for each platform. */
export const POOL_BLOCKS = ['aws', 'vsphere', 'harvester'] as const;

const LIKE_DEFAULT_POOL = "Defaults to the default pool's.";

/** The fields of a pool, without the rule that it needs a count. */
export const workerPoolFields = z.strictObject({
  name: poolName,
  replicas: count.optional().describe('The number of machines. Set either this or `autoscale`.'),
  autoscale: autoscale
    .optional()
    .describe(
      'Lets cluster-autoscaler choose the number of machines, within these bounds. Limits count the pool at `max`.',
    ),
  zones: zoneList(1)
    .optional()
    .describe(
      'The zones over which the machines are spread evenly. If unset, the platform chooses.',
    ),
  labels: nodeLabels
    .optional()
    .describe("Labels for the pool's Nodes. A change replaces no machine."),
  taints: keyedList(z.array(taint).max(16), 'key', 'effect')
    .optional()
    .describe("Taints for the pool's Nodes. A change replaces no machine."),
  maxSurge: z
    .int()
    .min(1)
    .max(25)
    .optional()
    .describe(
      "How many extra machines may exist while the pool's machines are being replaced. Defaults to `operations.maxSurge`.",
    ),
  aws: z
    .strictObject({
      instanceType: z
        .string()
        .min(1)
        .max(64)
        .optional()
        .describe(`The instance type. ${LIKE_DEFAULT_POOL}`),
      diskSize: z
        .int()
        .min(8)
        .max(65_536)
        .optional()
        .describe(`The size of the root volume, in GiB. ${LIKE_DEFAULT_POOL}`),
      spot: z
        .boolean()
        .optional()
        .describe('Uses spot instances, which cost less and which AWS may take back at any time.'),
    })
    .optional()
    .describe('The machines of the pool, if `provider` is `AWS`.'),
  vsphere: z
    .strictObject(vsphereSize('each VM', LIKE_DEFAULT_POOL))
    .optional()
    .describe('The machines of the pool, if `provider` is `vSphere`.'),
  harvester: z
    .strictObject({
      template: fields.objectName
        .optional()
        .describe(
          `The name of a HarvesterMachineTemplate in the claim's namespace. ${LIKE_DEFAULT_POOL}`,
        ),
    })
    .optional()
    .describe('The machines of the pool, if `provider` is `Harvester`.'),
});

export type WorkerPool = z.output<typeof workerPoolFields>;

/** A zone whose share of `max` were 0 could never have a machine. */
export const ROOM_IN_EACH_ZONE: Rule<WorkerPool> = {
  cel: '!has(self.autoscale) || !has(self.zones) || self.autoscale.max >= size(self.zones)',
  holds: ({ autoscale: bounds, zones }) => !bounds || !zones || bounds.max >= zones.length,
  message: 'autoscale.max is shared among the zones, so it cannot be less than their number',
};

export const workerPools = keyedList(
  z
    .array(withRules(workerPoolFields, eitherOf('replicas', 'autoscale'), ROOM_IN_EACH_ZONE))
    .max(MAX_POOLS),
  'name',
);

export const poolStatus = z.strictObject({
  name: z.string().describe('The name of the pool.'),
  replicas: z
    .int()
    .describe('How many machines the pool is to have. With `autoscale`, the autoscaler chose it.'),
  readyReplicas: z.int().describe('How many of its machines were healthy at the last check.'),
  zones: z
    .array(z.string())
    .optional()
    .describe('The zone of each machine that the pool is to have.'),
  setback: z
    .strictObject({ message: z.string(), retryAt: fields.time })
    .optional()
    .describe(
      'Why a spot or autoscaled pool could not get a machine, and when Slipway tries again.',
    ),
});

export type PoolStatus = z.output<typeof poolStatus>;
