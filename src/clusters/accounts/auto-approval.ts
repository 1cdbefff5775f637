// Whether an account's limits approve a request by themselves. `limits.ts` counts machines, and refuses
// too many. This looks at how large they are, and leaves a larger size to a person.
import type { CloudAccount } from '../../api/cloud-account.ts';
import type { MachineGroup, MachineRole } from '../../api/provisioned-cluster.ts';
import { formatList } from '../../common/text.ts';
import { formatMilli, parseMilli } from '../../kube/quantity.ts';
import type { ObjectReader } from '../../runtime/readers.ts';
import type { MachineSize, PlannedSpec, Platform } from '../platform.ts';
import {
  boundsOf,
  groupOfPool,
  groupsOf,
  nounOf,
  poolOf,
  type MachineCounts,
} from '../pools/groups.ts';
import { limitFor } from './limits.ts';
import { DEFAULT_POLICY } from './operations.ts';

/** The size of each role's machines when a claim names none. On Harvester, an account may have no default. */
export type DefaultSizes = Partial<Record<MachineRole, MachineSize>>;

export interface AccountUse {
  account: CloudAccount;
  namespace: string;
  platform: Platform;
}

export interface SizeRequest extends AccountUse {
  /** The cluster as it would be. */
  spec: PlannedSpec;
  /** The cluster as it is. Absent for a new cluster. */
  from?: MachineCounts;
  /** The pools whose machines an update claim describes anew. */
  resized?: string[];
  defaults: DefaultSizes;
}

export interface AutoApproval {
  isGranted: boolean;
  /** If only the size of the machines stands in the way: a sentence that says what is too large, and what is allowed. */
  oversize?: string;
}

const AMOUNTS = [
  ['cpus', (amount: string) => `${amount} CPUs`],
  ['memory', (amount: string) => `${amount} of memory`],
  ['disk', (amount: string) => `${amount} of disk`],
] as const;

/** The result belongs among the inputs of a request that waits. It is empty if nothing is approved automatically. */
export async function fetchDefaultSizes(
  { account, namespace, platform }: AccountUse,
  hub: ObjectReader,
): Promise<DefaultSizes> {
  if (!limitFor(account, namespace)?.autoApprove) return {};
  return {
    master: await platform.readDefaultSize('master', account, hub),
    worker: await platform.readDefaultSize('worker', account, hub),
  };
}

/** For a request that has passed `checkLimits`. Only a group that may gain machines, or get other ones, is looked at. */
export function decideAutoApproval(request: SizeRequest): AutoApproval {
  const { account, namespace, spec, from = {}, resized = [] } = request;
  if (!limitFor(account, namespace)?.autoApprove) return { isGranted: false };
  const countBefore = (group: MachineGroup): number =>
    group.pool && resized.includes(group.pool) ? 0 : boundsOf(from, group).max;
  const excesses = groupsOf(spec)
    .filter((group) => boundsOf(spec, group).max > countBefore(group))
    .map((group) => ({ group, found: describeExcesses(request, group) }))
    .filter(({ found }) => found.length > 0)
    .map(({ group, found }) => `each ${nounOf(group)} has ${found.join(' and ')}`);
  excesses.push(...describeSurges(request));
  if (excesses.length === 0) return { isGranted: true };
  return {
    isGranted: false,
    oversize: `CloudAccount ${account.metadata.name} does not approve machines of this size automatically: ${excesses.join('; ')}`,
  };
}

/** The limits do not count surge machines, so only a person may allow more of them than the account does. */
function describeSurges({ account, spec, from = {} }: SizeRequest): string[] {
  const allowed = account.spec.operations?.maxSurge ?? DEFAULT_POLICY.maxSurge;
  return (spec.workerPools ?? [])
    .filter(
      ({ name, maxSurge = 0 }) =>
        maxSurge > Math.max(allowed, poolOf(from, groupOfPool({ name }))?.maxSurge ?? 0),
    )
    .map(
      ({ name, maxSurge }) =>
        `pool ${name} has a maxSurge of ${maxSurge} (allowed: up to ${allowed})`,
    );
}

function describeExcesses(
  { account, namespace, platform, spec, defaults }: SizeRequest,
  group: MachineGroup,
): string[] {
  const size = platform.sizeOf(spec, group, account);
  const named = limitFor(account, namespace)?.autoApproveSize ?? {};
  const standard = defaults[group.role];
  const found: string[] = [];

  const types = named.instanceTypes ?? (standard?.instanceType ? [standard.instanceType] : []);
  if (size.instanceType && !types.includes(size.instanceType)) {
    found.push(`the type ${size.instanceType} (allowed: ${formatList(types, 10) || 'none'})`);
  }
  for (const [field, describe] of AMOUNTS) {
    const [asked, most] = [size[field], named[field] ?? standard?.[field]];
    if (asked === undefined || toMilli(asked) <= toMilli(most ?? 0)) continue;
    const allowed = toMilli(most ?? 0) > 0n ? `up to ${formatAmount(field, most)}` : 'none';
    found.push(`${describe(formatAmount(field, asked))} (allowed: ${allowed})`);
  }
  const unknown = without(size.unsizedImages ?? [], standard?.unsizedImages ?? []);
  if (unknown.length > 0) {
    found.push(
      `disks of unknown size from ${formatList(unknown)} (allowed: one of the account's spec.images)`,
    );
  }
  return found;
}

/** An amount that is not a quantity counts as nothing, because no machine can be made with it. */
const toMilli = (amount: string | number): bigint => parseMilli(String(amount)) ?? 0n;

const formatAmount = (field: string, amount: string | number = 0): string =>
  field === 'cpus' ? String(amount) : formatMilli(toMilli(amount));

/** Takes one item away for each of `others`, so that a repeated item counts each time. */
function without(items: readonly string[], others: readonly string[]): string[] {
  return others.reduce<string[]>(
    (left, other) => (left.includes(other) ? left.toSpliced(left.indexOf(other), 1) : left),
    [...items],
  );
}
