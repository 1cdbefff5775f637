// How a cluster shows that it has changed since the backup that its ProvisionedCluster came from.
import type {
  Machine,
  ProvisionedCluster,
  ProvisionedClusterStatus,
} from '../../api/provisioned-cluster.ts';
import { countOf, formatList } from '../../common/text.ts';
import { isOlder, newestOf } from '../../common/versions.ts';
import { boundsOf, groupsOf, inGroup, nounOf, poolOf, poolsMissingFrom } from '../pools/groups.ts';
import type { HealthCheckInput } from './health-check.ts';
import { isDiscarded, ordinalOf } from './machines.ts';
import { nodeOf } from './node-health.ts';
import type { ObservedMachine } from './observed-state.ts';

/**
 * Whether the platform has a machine that is newer than this status. Every machine is recorded before
 * it is created, so such a status must come from a backup.
 */
export const hasUnrecordedMachines = (
  { machines = [], nextOrdinals }: ProvisionedClusterStatus,
  found: readonly Pick<Machine, 'name' | 'role'>[],
): boolean =>
  found.some(
    (instance) =>
      ordinalOf(instance) >= (nextOrdinals?.[instance.role] ?? 0) &&
      !machines.some(({ name }) => name === instance.name),
  );

/** What Slipway would destroy or undo if it followed the spec. Each entry completes "the cluster has …". */
export function differencesFrom(
  spec: ProvisionedCluster['spec'],
  machines: readonly ObservedMachine[],
): string[] {
  const running = machines.filter((machine) => !machine.isGone && !isDiscarded(machine));
  const differences = groupsOf(spec).flatMap((group) => {
    const { length } = inGroup(running, group);
    const { max } = boundsOf(spec, group);
    if (length <= max) return [];
    const limit = group.pool ? 'spec.workerPools allows' : `spec.${group.role}Num is`;
    return [`${countOf(length, nounOf(group))}, but ${limit} ${max}`];
  });
  const unknownPools = poolsMissingFrom(spec, running);
  differences.push(
    ...[...unknownPools].map((pool) => `a pool ${pool}, which spec.workerPools lacks`),
  );
  const misplaced = running.filter(
    (machine) => machine.zone && poolOf(spec, machine)?.zones?.includes(machine.zone) === false,
  );
  if (misplaced.length > 0) {
    const names = formatList(
      misplaced.map(({ name }) => name),
      3,
    );
    differences.push(`machines in zones that their pool does not list (${names})`);
  }
  const newest = newestOf(running.map(({ version }) => version)) ?? spec.version;
  if (isOlder(spec.version, newest)) {
    differences.push(`version ${newest}, but spec.version is ${spec.version}`);
  }
  const resized = running
    .filter(({ hasOtherShape, pool = '' }) => hasOtherShape && !unknownPools.has(pool))
    .map(({ name }) => name);
  if (resized.length > 0) {
    differences.push(
      `machines of another size or image than the spec names (${formatList(resized, 3)})`,
    );
  }
  return differences;
}

/**
 * The recorded machines of which some trace is left. The others were removed after the backup, and
 * their absence must not be taken for an outage.
 */
export const survivingMachines = ({ cluster, live, instances }: HealthCheckInput): Machine[] =>
  (cluster.status?.machines ?? []).filter(
    (machine) =>
      instances.some(({ name }) => name === machine.name) ||
      isDiscarded(machine) ||
      nodeOf(machine, live.nodes) !== undefined ||
      live.etcd?.some(({ name }) => name === machine.nodeName),
  );
