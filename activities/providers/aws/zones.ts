// Which availability zones a cluster has, and which of them each group of machines can use.
import { paginateDescribeInstanceTypeOfferings } from '@aws-sdk/client-ec2';
import type { MachineGroup } from '../../../src/api/provisioned-cluster.ts';
import {
  DEFAULT_WORKERS,
  groupOfPool,
  groupsOf,
  MASTERS,
} from '../../../src/clusters/pools/groups.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { formatList } from '../../../src/common/text.ts';
import { collectPages, toFilters } from './calls.ts';
import { listOwnSubnets, listSubnets } from './lookups.ts';
import type { AwsSession } from './session.ts';
import { isNew, machineSettingsOf, MAX_ZONES } from './settings.ts';

/** Whether a zone offers the instance type of a group. */
export type Offerings = (zone: string | undefined, group: MachineGroup) => boolean;

export async function fetchOfferings({ ec2, cluster: { spec } }: AwsSession): Promise<Offerings> {
  const typeOf = (group: MachineGroup): string => machineSettingsOf(spec, group).type;
  const query = {
    LocationType: 'availability-zone' as const,
    Filters: toFilters({ 'instance-type': [...new Set(groupsOf(spec).map(typeOf))] }),
  };
  const offers = await collectPages(
    paginateDescribeInstanceTypeOfferings({ client: ec2 }, query),
    (page) => page.InstanceTypeOfferings,
  );
  return (zone, group) =>
    offers.some(
      ({ Location, InstanceType }) => Location === zone && InstanceType === typeOf(group),
    );
}

async function listRegionZones({ ec2 }: AwsSession): Promise<string[]> {
  const { AvailabilityZones = [] } = await ec2.describeAvailabilityZones({
    Filters: toFilters({ state: 'available' }),
  });
  return AvailabilityZones.filter(({ ZoneType }) => ZoneType === 'availability-zone')
    .flatMap(({ ZoneName }) => ZoneName ?? [])
    .sort();
}

/**
 * The zones for a VPC of the cluster's own, in order of name. The pools have a say only until the
 * balancer is made, because it would not reach a master in a zone that came later.
 */
export async function chooseZones(aws: AwsSession): Promise<string[]> {
  const { cluster, settings } = aws;
  const [all, offers] = [await listRegionZones(aws), await fetchOfferings(aws)];
  const common = all.filter((zone) => offers(zone, MASTERS) && offers(zone, DEFAULT_WORKERS));
  if (common.length === 0) {
    const types = new Set([settings.master.type, settings.worker.type]);
    throw new Stalled(
      'InstanceTypeNotFound',
      `no zone of ${settings.region} offers ${[...types].join(' and ')}; choose other types or another region in spec.providerAwsSpec`,
    );
  }
  if (!isNew(cluster)) return common.slice(0, MAX_ZONES);

  const chosen = new Set<string>();
  for (const { name, zones = [] } of cluster.spec.workerPools ?? []) {
    const unknown = zones.find((zone) => !all.includes(zone));
    if (unknown) {
      throw new Stalled(
        'ZoneNotFound',
        `${settings.region} has no zone ${unknown} (it has ${formatList(all, 10)}); correct the zones of pool ${name}`,
      );
    }
    for (const zone of zones) chosen.add(zone);
  }
  const groups = groupsOf(cluster.spec);
  const served = (zone: string): number => groups.filter((group) => offers(zone, group)).length;
  const bestFirst = (zones: string[]): string[] => zones.toSorted((a, b) => served(b) - served(a));
  // The rarest type goes first, since a zone that has it is likely to have the others.
  const candidates = groups
    .map((group) => bestFirst(all.filter((zone) => offers(zone, group))))
    .toSorted((a, b) => a.length - b.length);
  for (const zones of candidates) {
    if (zones[0] && !zones.some((zone) => chosen.has(zone))) chosen.add(zones[0]);
  }
  if (chosen.size > MAX_ZONES) {
    throw new Stalled(
      'InvalidNetwork',
      `the cluster's VPC can have ${MAX_ZONES} zones, and its machines need ${[...chosen].join(', ')}; name fewer zones in spec.workerPools, or choose types that those zones offer`,
    );
  }
  return [...new Set([...chosen, ...bestFirst(common)])].slice(0, MAX_ZONES).sort();
}

/** The zones in which the cluster has subnets for machines, or will have them once it is built. */
export async function listClusterZones(aws: AwsSession): Promise<string[]> {
  const { existingVPC } = aws.network;
  if (!existingVPC && isNew(aws.cluster)) return chooseZones(aws);
  const subnets = await (existingVPC ? listSubnets(aws, 'private') : listOwnSubnets(aws));
  return [...new Set(subnets.flatMap(({ AvailabilityZone }) => AvailabilityZone ?? []))].sort();
}

export function notOffered(aws: AwsSession, group: MachineGroup, where: string): Stalled {
  const { type, typeField } = machineSettingsOf(aws.cluster.spec, group);
  return new Stalled('InstanceTypeNotFound', `${where} ${type}; choose another ${typeField}`);
}

/** Stalls unless each pool can have machines in all of its zones, or in some zone if it names none. */
export async function checkPoolZones(aws: AwsSession): Promise<void> {
  const { workerPools = [] } = aws.cluster.spec;
  if (workerPools.length === 0) return;
  const [present, offers] = [await listClusterZones(aws), await fetchOfferings(aws)];
  for (const pool of workerPools) {
    const group = groupOfPool(pool);
    for (const zone of pool.zones ?? []) {
      if (!present.includes(zone)) {
        throw new Stalled(
          'ZoneNotFound',
          `the cluster has no subnet in ${zone}; choose the zones of pool ${pool.name} among ${formatList(present, 10)}`,
        );
      }
      if (!offers(zone, group)) throw notOffered(aws, group, `zone ${zone} does not offer`);
    }
    if (!present.some((zone) => offers(zone, group))) {
      throw notOffered(
        aws,
        group,
        `none of the cluster's zones (${formatList(present, 10)}) offers`,
      );
    }
  }
}
