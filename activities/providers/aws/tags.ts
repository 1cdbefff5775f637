// How Slipway marks what it makes on AWS, and finds it again.
import type { Filter, ResourceType, Tag, TagSpecification } from '@aws-sdk/client-ec2';
import { labels } from '../../../src/api/names.ts';
import { tagKeys } from '../../../src/aws/tag-keys.ts';
import { toFilters } from './calls.ts';
import type { AwsSession } from './session.ts';

export interface Tagged {
  Tags?: Tag[];
}

/** Says which of the cluster's resources this is. The Name tag cannot serve, because people change it. */
const PART_TAG = 'slipway.dev/part';
/** The tag by which the cloud controller in a cluster recognises that cluster's resources. */
export const cloudControllerTag = ({ cluster }: AwsSession): Record<string, string> => ({
  [`kubernetes.io/cluster/${cluster.spec.id}`]: 'owned',
});

export function tagsFor(
  { cluster: { metadata, spec }, fleetTags }: AwsSession,
  part: string,
  more: Record<string, string> = {},
): Required<Tag>[] {
  const all = {
    ...fleetTags,
    Name: `${spec.clusterName}-${part}`,
    [labels.clusterId]: spec.id,
    [tagKeys.cluster]: `${metadata.namespace}/${metadata.name}`,
    [PART_TAG]: part,
    ...more,
  };
  return Object.entries(all).map(([Key, Value]) => ({ Key, Value }));
}

/** Tags go into the create call itself, because an untagged resource could never be found again. */
export const tagSpecificationsFor = (
  aws: AwsSession,
  ResourceType: ResourceType,
  part: string,
  more?: Record<string, string>,
): { TagSpecifications: TagSpecification[] } => ({
  TagSpecifications: [{ ResourceType, Tags: tagsFor(aws, part, more) }],
});

export const tagOf = ({ Tags }: Tagged, key: string): string | undefined =>
  Tags?.find(({ Key }) => Key === key)?.Value;

export const partOf = (resource: Tagged): string | undefined => tagOf(resource, PART_TAG);

export const ownFilter = (aws: AwsSession, part?: string): Filter[] =>
  toFilters({
    [`tag:${labels.clusterId}`]: aws.cluster.spec.id,
    ...(part !== undefined && { [`tag:${PART_TAG}`]: part }),
  });

/** Repeats the check of `ownFilter` on our side, because the resources that pass may be deleted. */
export const keepOwn = <T extends Tagged>(
  aws: AwsSession,
  found: T[] | undefined,
  part?: string,
): T[] =>
  (found ?? []).filter(
    (resource) =>
      tagOf(resource, labels.clusterId) === aws.cluster.spec.id &&
      (part === undefined || partOf(resource) === part),
  );

/** What the cloud controller or the AWS Load Balancer Controller has made has one of these tags. */
export const controllerTagsOf = (aws: AwsSession): [key: string, value: string][] => [
  ...Object.entries(cloudControllerTag(aws)),
  [tagKeys.ingressCluster, aws.cluster.spec.id],
];

/** Whether Slipway made the resource for this cluster, or one of the cluster's controllers made it. */
export const belongsToCluster = (aws: AwsSession, resource: Tagged): boolean =>
  keepOwn(aws, [resource]).length > 0 ||
  controllerTagsOf(aws).some(([key, value]) => tagOf(resource, key) === value);

/**
 * Whether Slipway named this security group, balancer or target group for another cluster. Unlike a
 * tag, a name cannot be changed. In place of a name, this also takes an ARN.
 */
export function isNamedForAnother({ cluster }: AwsSession, name = ''): boolean {
  const id = /(?:^|\/)slipway-([a-z0-9]{16})(?:$|[-/])/.exec(name)?.[1];
  return id !== undefined && id !== cluster.spec.id;
}

export const groupNameOf = ({ cluster }: AwsSession, part: string): string =>
  `slipway-${cluster.spec.id}-${part}`;
