// The MachineSets of an autoscaled pool. The autoscaler takes the Nodes of a group to be alike, so each zone has its own.
import {
  autoscalerAnnotations as keys,
  autoscalerNamespaceOf,
  MACHINE_SET_LABEL,
  type MachineSet,
} from '../../api/autoscaler.ts';
import { labels, markOf } from '../../api/names.ts';
import type { Machine, ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import { digest } from '../../common/digest.ts';
import { omit } from '../../common/json.ts';
import { uidOf } from '../../kube/objects.ts';
import { describeTaint } from '../../kube/taints.ts';
import type { NodeTemplate } from '../platform.ts';
import { groupOfPool, inGroup, spreadOver } from '../pools/groups.ts';
import { isAgentTaint } from '../pools/node-settings.ts';
import type { AutoscaledPool } from './settings.ts';

export interface PoolState {
  cluster: ProvisionedCluster;
  pool: AutoscaledPool;
  template: NodeTemplate;
  /** Whether an upgrade or another rolling replacement is under way. */
  isHeld: boolean;
  /** The MachineSets that the hub has for the cluster. */
  existing: readonly MachineSet[];
}

/** A MachineSet's name is also the value of a label, which has room for 63 characters. */
const PLAIN_ZONE = /^[a-z0-9]([-a-z0-9]{0,36}[a-z0-9])?$/;

function machineSetNameOf(pool: string, zone: string | undefined): string {
  if (zone === undefined) return pool;
  return `${pool}.${PLAIN_ZONE.test(zone) ? zone : digest(zone)}`;
}

export const isMachineOf = ({ spec }: MachineSet, { pool, zone }: Machine): boolean =>
  pool === spec.pool && (spec.zone === undefined || zone === spec.zone);

/** The MachineSets that the pool is to have. One that exists keeps its count, unless that is outside its bounds. */
export function planMachineSets(state: PoolState): MachineSet[] {
  const { cluster, pool, existing } = state;
  const zones = chooseZones(state);
  const countIn = (spread: readonly (string | undefined)[], zone: string | undefined): number =>
    spread.filter((each) => zone === undefined || each === zone).length;
  const shareOf = (total: number, zone: string | undefined): number =>
    zone === undefined ? total : countIn(spreadOver(zones, total), zone);

  const recorded = cluster.status?.pools?.find(({ name }) => name === pool.name);
  const present = zonesOfMachines(state);
  const groups = (zones.length > 0 ? zones : [undefined]).map((zone) => {
    const name = machineSetNameOf(pool.name, zone);
    const before = existing.find(({ metadata }) => metadata.name === name);
    const min = shareOf(pool.autoscale.min, zone);
    const max = shareOf(pool.autoscale.max, zone);
    const count =
      before?.spec.replicas ??
      Math.max(countIn(recorded?.zones ?? [], zone), countIn(present, zone));
    return { name, zone, before, min, max, count: Math.min(Math.max(count, min), max) };
  });

  // New groups take over the machines that have no place, so that the pool as a whole does not shrink.
  const total = Math.max(recorded?.replicas ?? 0, present.length);
  for (let sum = groups.reduce((all, { count }) => all + count, 0); sum < total; sum++) {
    const [emptiest] = groups
      .filter(({ before, count, max }) => !before && count < max)
      .sort((a, b) => a.count - b.count);
    if (emptiest) emptiest.count++;
  }
  return groups.map((group) => toMachineSet(state, group));
}

const zonesOfMachines = ({ cluster, pool }: PoolState): (string | undefined)[] =>
  inGroup(cluster.status?.machines ?? [], groupOfPool(pool))
    .filter(({ phase }) => phase === 'Joined')
    .map(({ zone }) => zone);

/** Empty on a platform without zones. A pool that names none stays where it is, since its volumes cannot move. */
function chooseZones(state: PoolState): string[] {
  const { cluster, pool, template } = state;
  if (pool.zones) return pool.zones;
  const possible = template.zones.map(({ name }) => name);
  if (possible.length === 0) return [];
  // The fullest zone comes first, and so gets the largest share of the bounds.
  const present = zonesOfMachines(state);
  const inUse = [...Map.groupBy(present, (zone) => zone)]
    .sort(([, a], [, b]) => b.length - a.length)
    .flatMap(([zone]) => zone ?? []);
  const recorded = new Map(Object.entries(cluster.status?.autoscaler?.zones ?? {})).get(pool.name);
  const pinned = recorded?.filter((zone) => possible.includes(zone) || inUse.includes(zone)) ?? [];
  if (pinned.length === 0 && present.length === 0) return possible.slice(0, 1);
  return (pinned.length > 0 ? pinned : inUse).slice(0, pool.autoscale.max);
}

interface NodeGroup {
  name: string;
  zone: string | undefined;
  before: MachineSet | undefined;
  min: number;
  max: number;
  count: number;
}

function toMachineSet(state: PoolState, group: NodeGroup): MachineSet {
  const { cluster, pool, isHeld } = state;
  const { name, zone, before, min, max, count } = group;
  const set: MachineSet = {
    metadata: {
      ...before?.metadata,
      namespace: autoscalerNamespaceOf(cluster.spec),
      name,
      labels: { ...before?.metadata.labels, ...markOf(cluster.spec), [labels.pool]: pool.name },
      annotations: {
        ...omit(before?.metadata.annotations ?? {}, ...Object.values(keys)),
        // The autoscaler drains a Node before it lowers the count. At the minimum, it does not start.
        [keys.minSize]: String(isHeld ? count : min),
        [keys.maxSize]: String(max),
        ...templateAnnotationsOf(state, zone),
      },
    },
    spec: {
      replicas: count,
      minReplicas: min,
      maxReplicas: max,
      held: isHeld,
      pool: pool.name,
      zone,
      clusterUID: uidOf(cluster),
      selector: { matchLabels: { [MACHINE_SET_LABEL]: name } },
    },
  };
  const machines = (cluster.status?.machines ?? []).filter((machine) => isMachineOf(set, machine));
  return { ...set, status: { replicas: machines.length } };
}

/** From these the autoscaler works out which Pods would fit on a Node of a group that has none. */
function templateAnnotationsOf(
  { pool, template }: PoolState,
  zone: string | undefined,
): Record<string, string> {
  const nodeLabels = {
    'kubernetes.io/arch': template.architecture,
    ...template.labels,
    ...template.zones.find(({ name }) => name === zone)?.labels,
    ...pool.labels,
    [labels.pool]: pool.name,
  };
  // No Pod tolerates a taint that an agent removes at the start, so the pool would never be chosen.
  const taints = (pool.taints ?? []).filter(({ key }) => !isAgentTaint(key)).map(describeTaint);
  return {
    [keys.cpu]: String(template.cpus),
    [keys.memory]: template.memory,
    [keys.disk]: template.disk,
    ...(template.gpus && {
      [keys.gpuCount]: String(template.gpus.count),
      [keys.gpuType]: template.gpus.resource,
    }),
    [keys.labels]: Object.entries(nodeLabels)
      .map(([key, value]) => `${key}=${value}`)
      .join(','),
    ...(taints.length > 0 && { [keys.taints]: taints.join(',') }),
  };
}
