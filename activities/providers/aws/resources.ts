// How Slipway marks what it makes on AWS, and finds it again.
import type { Filter, ResourceType, Tag, TagSpecification } from '@aws-sdk/client-ec2';
import { labels } from '../../../src/api/names.ts';
import { digest } from '../../../src/common/digest.ts';
import { waitFor } from '../../../src/common/wait.ts';
import { ifMissing } from './errors.ts';
import type { Aws } from './session.ts';

export interface Tagged {
  Tags?: Tag[];
}

/** Which of its cluster's resources this is. People rename things, so the Name tag cannot say. */
const PART = 'slipway.dev/part';
const VISIBILITY_MS = 120_000;

/** The tag by which the cloud controller in a cluster recognises that cluster's resources. */
export const cloudControllerTag = ({ cluster }: Aws): Record<string, string> => ({
  [`kubernetes.io/cluster/${cluster.spec.id}`]: 'owned',
});

export function tags(
  { cluster: { metadata, spec }, fleetTags }: Aws,
  part: string,
  more: Record<string, string> = {},
): Required<Tag>[] {
  const all = {
    ...fleetTags,
    Name: `${spec.clusterName}-${part}`,
    [labels.clusterId]: spec.id,
    'slipway.dev/cluster': `${metadata.namespace}/${metadata.name}`,
    [PART]: part,
    ...more,
  };
  return Object.entries(all).map(([Key, Value]) => ({ Key, Value }));
}

/** Tags go into the create call itself: a resource that was made but not tagged could never be found. */
export const tagged = (
  aws: Aws,
  ResourceType: ResourceType,
  part: string,
  more?: Record<string, string>,
): { TagSpecifications: TagSpecification[] } => ({
  TagSpecifications: [{ ResourceType, Tags: tags(aws, part, more) }],
});

export const tagOf = ({ Tags }: Tagged, key: string): string | undefined =>
  Tags?.find(({ Key }) => Key === key)?.Value;

export const partOf = (resource: Tagged): string => tagOf(resource, PART) ?? '';

export const filters = (values: Record<string, string | string[]>): Filter[] =>
  Object.entries(values).map(([Name, value]) => ({ Name, Values: [value].flat() }));

export const ownFilter = (aws: Aws, part?: string): Filter[] =>
  filters({
    [`tag:${labels.clusterId}`]: aws.cluster.spec.id,
    ...(part && { [`tag:${PART}`]: part }),
  });

/** Checked again on our side, because what passes here may be deleted. */
export const own = <T extends Tagged>(aws: Aws, found: T[] | undefined, part?: string): T[] =>
  (found ?? []).filter(
    (resource) =>
      tagOf(resource, labels.clusterId) === aws.cluster.spec.id &&
      (!part || partOf(resource) === part),
  );

/** Made by Slipway for this cluster, or from inside it by its cloud controller. */
export const belongs = (aws: Aws, resource: Tagged): boolean =>
  own(aws, [resource]).length > 0 ||
  Object.entries(cloudControllerTag(aws)).every(([key, value]) => tagOf(resource, key) === value);

export const clientToken = ({ cluster }: Aws, ...identity: unknown[]): string =>
  `${cluster.spec.id}-${digest(identity)}`;

export async function collect<Page, T>(
  pages: AsyncIterable<Page>,
  itemsOf: (page: Page) => T[] | undefined,
): Promise<T[]> {
  return (await Array.fromAsync(pages)).flatMap((page) => itemsOf(page) ?? []);
}

/** Polls AWS until `check` gives something. What was only just made may be "not found" for a while. */
export const until = <T>(
  { signal }: Aws,
  what: string,
  check: () => Promise<T | undefined | false>,
  timeoutMs = VISIBILITY_MS,
): Promise<T> =>
  waitFor(() => check().catch(ifMissing), {
    signal,
    timeoutMs,
    intervalMs: 5000,
    onTimeout: () => new Error(`still waiting for ${what}`),
  });

/** Looks, creates if there is none, and then waits until AWS shows it, so that no later look misses it. */
export async function ensure<T>(
  aws: Aws,
  what: string,
  find: () => Promise<T[]>,
  create: () => Promise<unknown>,
): Promise<T> {
  const [existing] = await find();
  if (existing) return existing;
  await create();
  return until(aws, `AWS to show the new ${what}`, async () => (await find())[0]);
}

/** The SDK's types make every field optional. */
export function given<T>(value: T | undefined, what: string): T {
  if (value === undefined) throw new Error(`AWS does not show ${what} yet`);
  return value;
}
