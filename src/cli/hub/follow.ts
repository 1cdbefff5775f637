import { lifecycles } from '../../../activities/lifecycle-registry.ts';
import type { LifecycleKind } from '../../../temporal/contract.ts';
import type { Kind } from '../../api/kind.ts';
import type { Report } from '../../api/status.ts';
import type { KubeClient } from '../../kube/client.ts';
import { listWatch } from '../../kube/list-watch.ts';
import { keyText, type ObjectKey } from '../../kube/objects.ts';
import type { ManagedObject } from '../../runtime/lifecycle.ts';
import { lastReportOf } from '../../runtime/status.ts';

interface FollowOptions<T> {
  /** Is called with undefined once the object is gone. */
  isDone: (object: T | undefined) => boolean;
  onMessage?: (message: string, report: Report) => void;
  signal?: AbortSignal;
}

/** Watches one object until `isDone`, and passes on each new status message. Fails if the object stalls first. */
export async function follow<T extends ManagedObject>(
  hub: KubeClient,
  kind: Kind<T, LifecycleKind>,
  key: ObjectKey,
  { isDone, onMessage, signal }: FollowOptions<T>,
): Promise<void> {
  signal?.throwIfAborted();
  const stop = new AbortController();
  const { promise, resolve, reject } = Promise.withResolvers<void>();
  let lastMessage: string | undefined;

  const onChange = (_before: T | undefined, object: T | undefined): void => {
    const isCurrent = object && object.status?.observedGeneration === object.metadata.generation;
    const report = isCurrent ? lastReportOf(lifecycles[kind.kind], object) : undefined;
    if (report?.state === 'Stalled' && !isDone(object)) {
      return reject(new Error(`${kind.kind} ${keyText(key)} is stalled: ${report.message}`));
    }
    if (report && report.message !== lastMessage) {
      lastMessage = report.message;
      onMessage?.(report.message, report);
    }
    if (isDone(object)) resolve();
  };
  signal?.addEventListener('abort', () => reject(signal.reason), { signal: stop.signal });
  const watch = listWatch(hub, kind, {
    namespace: key.namespace,
    fieldSelector: `metadata.name=${key.name}`,
    signal: stop.signal,
    onChange,
  });
  // An object that was gone before the watch began causes no change.
  void watch.synced.then(() => {
    if (watch.objects.size === 0) onChange(undefined, undefined);
  });
  await promise.finally(() => stop.abort());
}
