// Which instances are a cluster's. Tags only help to find them, because the usual policy of a cloud
// controller lets the masters of any cluster write any tag.
import {
  paginateDescribeInstances,
  type Filter,
  type Instance as Ec2Instance,
} from '@aws-sdk/client-ec2';
import { collectPages, isOwnToken, toFilters } from './calls.ts';
import type { AwsSession } from './session.ts';
import { ownFilter, partOf } from './tags.ts';

export interface OwnInstance extends Ec2Instance {
  OwnerId?: string;
  /** The name of its machine. Absent if status does not record the instance, and it has lost its tag. */
  machineName?: string;
}

/** The most values that EC2 takes in one filter. */
const FILTER_BATCH = 200;

export const isTerminated = ({ State }: OwnInstance): boolean => State?.Name === 'terminated';

/** The id of the instance that status records for each machine, by the machine's name. */
export const recordedIdsOf = ({ cluster }: AwsSession): Map<string, string> =>
  new Map(
    (cluster.status?.machines ?? []).flatMap(({ name, providerID }) =>
      providerID ? [[name, providerID.slice(providerID.lastIndexOf('/') + 1)]] : [],
    ),
  );

/**
 * The instances that Slipway launched for the cluster, or for one of its machines. Running instances
 * come first. Terminated instances stay listed for about an hour.
 */
export async function listOwnInstances(aws: AwsSession, name?: string): Promise<OwnInstance[]> {
  const recorded = [...recordedIdsOf(aws)];
  const found = await describe(aws, ownFilter(aws, name));
  const untagged = recorded
    .filter(([machine]) => name === undefined || machine === name)
    .map(([, id]) => id)
    .filter((id) => !found.some(({ InstanceId }) => InstanceId === id));
  for (let start = 0; start < untagged.length; start += FILTER_BATCH) {
    const batch = untagged.slice(start, start + FILTER_BATCH);
    found.push(...(await describe(aws, toFilters({ 'instance-id': batch }))));
  }
  return found
    .filter(({ ClientToken }) => isOwnToken(aws, ClientToken))
    .map((instance) => ({
      ...instance,
      machineName: recorded.find(([, id]) => id === instance.InstanceId)?.[0] ?? partOf(instance),
    }))
    .filter(({ machineName }) => name === undefined || machineName === name)
    .sort((a, b) => Number(isTerminated(a)) - Number(isTerminated(b)));
}

async function describe({ ec2 }: AwsSession, Filters: Filter[]): Promise<OwnInstance[]> {
  const pages = paginateDescribeInstances({ client: ec2 }, { Filters });
  const reservations = await collectPages(pages, (page) => page.Reservations);
  return reservations.flatMap(({ OwnerId, Instances = [] }) =>
    Instances.map((instance) => ({ ...instance, OwnerId })),
  );
}
