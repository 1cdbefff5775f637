import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeClient, Selection } from './client.ts';
import { hasCode } from './errors.ts';
import { keyText, type KubeObject, type Resource } from './objects.ts';

export interface ListWatchOptions<T> extends Selection {
  signal: AbortSignal;
  /** `before` is absent for a new object, and `after` for one that is gone. */
  onChange?: (before: T | undefined, after: T | undefined) => void;
  /** After each complete list. */
  onListed?: () => void;
  onError?: (error: unknown) => void;
  /** Cuts an object down before it is kept. By default it loses only its managedFields. */
  trim?: (object: T) => T;
}

export interface Informer<T> {
  /** By `namespace/name`. After a failure it keeps the objects that it last knew. */
  objects: ReadonlyMap<string, T>;
  /** Resolves after the first complete list, or when the informer is stopped. */
  synced: Promise<void>;
  /** False before the first list, and from a failure until the next. */
  isCurrent: () => boolean;
}

const FIRST_RETRY_MS = 100;
const LONGEST_RETRY_MS = 5_000;

/** Keeps a local copy of a resource's objects until `signal` aborts, through any outage, restart or restore of the server. */
export function listWatch<T extends KubeObject>(
  server: KubeClient,
  resource: Resource<T>,
  {
    signal,
    onChange,
    onListed,
    onError,
    trim = withoutManagedFields,
    ...selection
  }: ListWatchOptions<T>,
): Informer<T> {
  const client = server.until(signal);
  const objects = new Map<string, T>();
  const synced = Promise.withResolvers<void>();
  let retryMs = FIRST_RETRY_MS;
  let isCurrent = false;

  /** If `trim` fails, the object stays as it was last known. */
  function trimmed(object: T): T | undefined {
    const known = objects.get(keyText(object.metadata));
    if (isSameVersion(known, object)) return known;
    try {
      return trim(object);
    } catch (error) {
      onError?.(error);
      return known;
    }
  }

  function update(key: string, after: T | undefined): void {
    const before = objects.get(key);
    if (isSameVersion(before, after)) return;
    if (before && after && before.metadata.uid !== after.metadata.uid) {
      update(key, undefined);
      update(key, after);
      return;
    }
    if (after) objects.set(key, after);
    else objects.delete(key);
    try {
      onChange?.(before, after);
    } catch (error) {
      onError?.(error);
    }
  }

  function replaceAll(listed: ReadonlyMap<string, T | undefined>): void {
    for (const key of new Set([...objects.keys(), ...listed.keys()])) update(key, listed.get(key));
    isCurrent = true;
    onListed?.();
    synced.resolve();
  }

  /** Each page is trimmed as it arrives, so that a long list is never held in full. */
  async function relist(): Promise<string> {
    const listed = new Map<string, T | undefined>();
    let version = '';
    for await (const { items, resourceVersion } of client.pages(resource, selection)) {
      for (const item of items) listed.set(keyText(item.metadata), trimmed(item));
      version = resourceVersion;
    }
    replaceAll(listed);
    return version;
  }

  async function follow(resourceVersion: string): Promise<void> {
    while (!signal.aborted) {
      for await (const { type, object } of client.watch(resource, {
        ...selection,
        resourceVersion,
      })) {
        resourceVersion = object.metadata.resourceVersion ?? resourceVersion;
        retryMs = FIRST_RETRY_MS;
        if (type === 'BOOKMARK') continue;
        update(keyText(object.metadata), type === 'DELETED' ? undefined : trimmed(object));
      }
      await sleep(FIRST_RETRY_MS, undefined, { signal });
    }
  }

  async function run(): Promise<void> {
    while (!signal.aborted) {
      try {
        // Any failure leads to a fresh list: a restored server's versions may have gone backwards.
        await follow(await relist());
      } catch (error) {
        isCurrent = false;
        // A kind that is not served has no objects, and may be installed at any time.
        if (hasCode(error, 404)) replaceAll(new Map());
        else if (!signal.aborted && !hasCode(error, 410)) onError?.(error);
        await sleep(retryMs * (0.5 + Math.random() / 2), undefined, { signal }).catch(
          () => undefined,
        );
        retryMs = Math.min(retryMs * 2, LONGEST_RETRY_MS);
      }
    }
    synced.resolve();
  }

  void run();
  return { objects, synced: synced.promise, isCurrent: () => isCurrent };
}

const isSameVersion = (a: KubeObject | undefined, b: KubeObject | undefined): boolean =>
  a?.metadata.uid === b?.metadata.uid &&
  a?.metadata.resourceVersion === b?.metadata.resourceVersion;

function withoutManagedFields<T extends KubeObject>(object: T): T {
  delete object.metadata.managedFields;
  return object;
}
