import { EventEmitter, once } from 'node:events';
import { isCurrent } from '../src/common/build.ts';
import { messageOf } from '../src/common/failures.ts';
import { BUILD_RECORD, buildIn } from '../src/install/build-record.ts';
import { configMaps } from '../src/kube/builtin.ts';
import { listWatch } from '../src/kube/list-watch.ts';
import { keyText } from '../src/kube/objects.ts';
import type { ProcessContext } from './process-context.ts';

/**
 * Runs `work` whenever the hub records `own` as the current build, until the signal aborts. The
 * signal that `work` gets also aborts when the record changes. An outage of the hub changes nothing.
 */
export async function whileCurrent(
  own: string,
  { hub, log, signal }: Pick<ProcessContext, 'hub' | 'log' | 'signal'>,
  work: (build: string, signal: AbortSignal) => Promise<void>,
): Promise<void> {
  const changes = new EventEmitter();
  let recorded: string | undefined;
  let isFailing = false;
  const informer = listWatch(hub, configMaps, {
    signal,
    namespace: BUILD_RECORD.namespace,
    fieldSelector: `metadata.name=${BUILD_RECORD.name}`,
    onChange(before, after) {
      recorded = buildIn(after);
      if (recorded !== buildIn(before)) changes.emit('change');
    },
    onListed() {
      isFailing = false;
    },
    onError(error) {
      if (!isFailing) log.warn({ error: messageOf(error) }, 'waiting for the hub');
      isFailing = true;
    },
  });
  await informer.synced;

  while (!signal.aborted) {
    const outdated = new AbortController();
    const end = (): void => outdated.abort();
    const changed = once(changes, 'change', { signal }).then(end, end);
    if (recorded && isCurrent(own, recorded)) {
      await work(recorded, AbortSignal.any([signal, outdated.signal]));
    } else {
      log.warn(
        { build: own, currentBuild: recorded },
        `standing down, since ConfigMap ${keyText(BUILD_RECORD)} does not name this build; to make it the current one, run its "slipway install" or install its chart`,
      );
    }
    await changed;
  }
}
