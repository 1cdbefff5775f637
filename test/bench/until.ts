import { waitFor } from '../../src/common/wait.ts';
import { listWatch } from '../../src/kube/list-watch.ts';
import { connect, disconnect } from '../../temporal/connection.ts';

export const LONG_TIMEOUT_MS = 900_000;

export const isSettled = ({ metadata, status }) =>
  status?.phase === 'Ready' && status.observedGeneration === metadata.generation;

/** Waits until every object of a kind passes `check`. It watches, because repeated lists would load the hub. */
export async function untilAll(hub, resource, check, signal, selection = {}) {
  const done = new AbortController();
  const { objects, synced } = listWatch(hub, resource, {
    ...selection,
    signal: AbortSignal.any([signal, done.signal]),
  });
  const findLate = () => [...objects.values()].find((object) => !check(object));
  try {
    await synced;
    await waitFor(() => !findLate(), {
      timeoutMs: LONG_TIMEOUT_MS,
      signal,
      onTimeout: () =>
        new Error(`gave up on ${resource.kind} ${JSON.stringify(findLate()).slice(0, 4000)}`),
    });
  } finally {
    done.abort();
  }
}

export async function untilNoRunIsOpen(folder, signal) {
  const temporal = connect({ address: folder.info.temporal.address, namespace: 'default' });
  const countOpen = async () =>
    (await temporal.workflow.count("ExecutionStatus = 'Running'")).count;
  await waitFor(async () => (await countOpen()) === 0, {
    timeoutMs: LONG_TIMEOUT_MS,
    intervalMs: 500,
    signal,
    onTimeout: () => new Error('some runs stay open'),
  }).finally(() => disconnect(temporal));
}
