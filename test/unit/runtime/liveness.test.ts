import { setImmediate as nextTurn } from 'node:timers/promises';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { createLogger } from '../../../src/common/log.ts';
import { Heartbeats } from '../../../workers/liveness/heartbeats.ts';
import { WorkerPresence } from '../../../workers/liveness/presence.ts';
import { MemoryServer } from '../../support/kube/memory-server.ts';

const never = () => new Promise(() => {});

describe('an activity', () => {
  function startActivity(getWorkflowExecutionHistory) {
    vi.useFakeTimers();
    const heartbeats = new Heartbeats({
      options: {},
      withAbortSignal: (_signal, call) => call(),
      withDeadline: (_deadline, call) => call(),
      workflowService: { getWorkflowExecutionHistory },
    });
    onTestFinished(() => {
      heartbeats.close();
      vi.useRealTimers();
    });
    const context = {
      info: { activityId: '1', workflowExecution: { workflowId: 'web', runId: 'run' } },
      cancellationSignal: new AbortController().signal,
      heartbeat: vi.fn(),
    };
    void heartbeats.interceptor(context).inbound.execute({}, never);
    return context;
  }

  test('sends two heartbeats a minute', async () => {
    const { heartbeat } = startActivity(never);
    await vi.advanceTimersByTimeAsync(10 * 60_000);
    expect(heartbeat).toHaveBeenCalledTimes(20);
  });

  test("asks for its cancellation by heartbeat if its run's history cannot be read", async () => {
    const { heartbeat } = startActivity(() => Promise.reject(new Error('denied')));
    await vi.advanceTimersByTimeAsync(1000);
    expect(heartbeat).toHaveBeenCalledTimes(1);
  });
});

describe('a worker', () => {
  const { signal } = new AbortController();

  function twoWorkers() {
    onTestFinished(() => vi.useRealTimers());
    const hub = new MemoryServer('hub');
    const [one, other] = [0, 1].map(() => {
      const listener = { onDeath: vi.fn(async () => {}), onTakenForDead: vi.fn() };
      const context = { hub: hub.client, log: createLogger('silent') };
      return { ...listener, presence: new WorkerPresence(context, listener) };
    });
    return { hub, one, other };
  }

  async function makeRounds(count, ...workers) {
    for (let round = 0; round < count; round++) {
      // A renewal within the same millisecond would not change the Lease.
      vi.setSystemTime(Date.now() + 3000);
      for (const { presence } of workers) await presence.makeRound(signal);
      await nextTurn();
    }
  }

  test('is taken for dead after three silent rounds, and learns of it if it lives', async () => {
    const { hub, one, other } = twoWorkers();
    await makeRounds(5, other, one);
    await makeRounds(2, one);
    expect(one.onDeath).not.toHaveBeenCalled();
    expect(other.onTakenForDead).not.toHaveBeenCalled();
    await makeRounds(1, one);
    expect(one.onDeath.mock.calls).toEqual([[other.presence.identity]]);
    expect(hub.all('leases')).toHaveLength(1);
    await makeRounds(2, other);
    expect(other.onTakenForDead).toHaveBeenCalledTimes(1);
    expect(hub.all('leases')).toHaveLength(2);
  });

  test('is not taken for dead because the hub was down', async () => {
    const { hub, one, other } = twoWorkers();
    await makeRounds(1, other, one);
    hub.onRequest = () => Promise.reject(new Error('down'));
    await makeRounds(10, one, other);
    hub.onRequest = async () => {};
    await makeRounds(2, one, other);
    expect(one.onDeath).not.toHaveBeenCalled();
  });

  test('is not taken for dead because its other requests to the hub are held up', async () => {
    const { hub, one, other } = twoWorkers();
    hub.onRequest = ({ isUrgent }) => (isUrgent ? undefined : Promise.reject(new Error('paused')));
    await makeRounds(5, other, one);
    expect(hub.all('leases')).toHaveLength(2);
    expect(one.onDeath).not.toHaveBeenCalled();
  });

  test('that is dead keeps its Lease until its steps have been handed back', async () => {
    const { hub, one, other } = twoWorkers();
    one.onDeath.mockRejectedValueOnce(new Error('Temporal is down'));
    await makeRounds(1, other);
    await makeRounds(10, one);
    expect(one.onDeath).toHaveBeenCalledTimes(2);
    expect(hub.all('leases')).toHaveLength(1);
  });

  test('that stops deletes its Lease', async () => {
    const { hub, one } = twoWorkers();
    await makeRounds(1, one);
    await one.presence.run(AbortSignal.abort());
    expect(hub.all('leases')).toEqual([]);
  });
});
