// Helpers for calls to AWS, whose listings can lag behind its writes.
import type { Filter } from '@aws-sdk/client-ec2';
import { ignoreNotFound } from '../../../src/aws/errors.ts';
import { digest } from '../../../src/common/digest.ts';
import { waitFor } from '../../../src/common/wait.ts';
import type { AwsSession } from './session.ts';

export const VISIBILITY_MS = 120_000;

export const toFilters = (values: Record<string, string | string[]>): Filter[] =>
  Object.entries(values).map(([Name, value]) => ({ Name, Values: [value].flat() }));

/** An idempotency token. It must stay the same across releases, or a repeated create would make a duplicate. */
export const clientToken = ({ cluster }: AwsSession, ...identity: unknown[]): string =>
  `${cluster.spec.id}-${digest(identity)}`;

/** Unlike a tag, the token that a resource was made with cannot be changed. */
export const isOwnToken = ({ cluster }: AwsSession, token = ''): boolean =>
  token.startsWith(`${cluster.spec.id}-`);

export async function collectPages<Page, T>(
  pages: AsyncIterable<Page>,
  itemsOf: (page: Page) => T[] | undefined,
): Promise<T[]> {
  return (await Array.fromAsync(pages)).flatMap((page) => itemsOf(page) ?? []);
}

/** Polls AWS until `check` returns a value. A new resource may be "not found" for a while. */
export const waitForAws = <T>(
  { signal }: AwsSession,
  what: string,
  check: () => Promise<T | undefined | false>,
  timeoutMs = VISIBILITY_MS,
): Promise<T> =>
  waitFor(() => check().catch(ignoreNotFound), {
    signal,
    timeoutMs,
    intervalMs: 5000,
    onTimeout: () => new Error(`still waiting for ${what}`),
  });

/** After a create, this waits until AWS lists the resource, so that no later step makes a second one. */
export async function findOrCreate<T>(
  aws: AwsSession,
  what: string,
  find: () => Promise<T[]>,
  create: () => Promise<unknown>,
): Promise<T> {
  const [existing] = await find();
  if (existing) return existing;
  await create();
  return waitForAws(aws, `AWS to show the new ${what}`, async () => (await find())[0]);
}

/** For a resource that exists, but that AWS may not list yet. The error is retried. */
export function requireVisible<T>(value: T | undefined, what: string): T {
  if (value === undefined) throw new Error(`AWS does not show ${what} yet`);
  return value;
}

/**
 * For `.catch()` on a read that Slipway can do without. An account may lack the right to it, or have no
 * route to that service, and still build clusters.
 */
export const ignoreUnavailable =
  ({ signal }: Pick<AwsSession, 'signal'>) =>
  (): undefined => {
    signal.throwIfAborted();
    return undefined;
  };
