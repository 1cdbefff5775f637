import { isDeepStrictEqual } from 'node:util';
import type { KubeClient } from './client.ts';
import { retryOnConflict } from './errors.ts';
import type { KubeObject, Resource } from './objects.ts';

/**
 * Rewrites the status of the object that `read` gives. The write is conditional on the version
 * read, so it never undoes an approval or another writer's field. An unchanged status is not written.
 */
export function updateStatus<T extends KubeObject & { status?: unknown }>(
  client: KubeClient,
  resource: Resource<T>,
  read: () => Promise<T>,
  change: (object: T) => T['status'] | Promise<T['status']>,
): Promise<{ before: T; after: T }> {
  return retryOnConflict(async () => {
    const before = await read();
    const status: unknown = JSON.parse(JSON.stringify((await change(before)) ?? {}));
    if (isDeepStrictEqual(status, before.status)) return { before, after: before };
    return { before, after: await client.replace(resource, { ...before, status }, 'status') };
  });
}
