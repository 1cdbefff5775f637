// How a cluster shows that it has changed since the backup that its ProvisionedCluster came from.
import type { Machine, ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import { countOf, formatList } from '../../common/text.ts';
import { isOlder, newestOf } from '../../common/versions.ts';
import { ordinalOf } from './machines.ts';
import type { ObservedMachine } from './observed-state.ts';

/** Every machine is recorded before it is made, so only a record from a backup has yet to reach a machine's number. */
export const hasUnrecordedMachines = (
  { machines = [], nextOrdinals }: NonNullable<ProvisionedCluster['status']>,
  found: readonly Pick<Machine, 'name' | 'role'>[],
): boolean =>
  found.some(
    (instance) =>
      ordinalOf(instance) >= (nextOrdinals?.[instance.role] ?? 0) &&
      !machines.some(({ name }) => name === instance.name),
  );

/** What following the spec would destroy or undo. Each completes "the cluster has". */
export function differencesFrom(
  spec: ProvisionedCluster['spec'],
  machines: readonly ObservedMachine[],
): string[] {
  const running = machines.filter(
    ({ phase, isGone }) => !isGone && phase !== 'Failed' && phase !== 'Removing',
  );
  const differences = (['master', 'worker'] as const).flatMap((role) => {
    const { length } = running.filter((machine) => machine.role === role);
    const wanted = spec[`${role}Num`];
    return length > wanted ? [`${countOf(length, role)}, but spec.${role}Num is ${wanted}`] : [];
  });
  const newest = newestOf(running.map(({ version }) => version)) ?? spec.version;
  if (isOlder(spec.version, newest)) {
    differences.push(`version ${newest}, but spec.version is ${spec.version}`);
  }
  const resized = running.filter(({ isObsolete }) => isObsolete).map(({ name }) => name);
  if (resized.length > 0) {
    differences.push(
      `machines of another size or image than the spec names (${formatList(resized, 3)})`,
    );
  }
  return differences;
}
