import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { SnapshotSlots } from '../../../../activities/clusters/snapshot-slots.ts';

test('a worker streams four snapshots at once, and one that is cancelled stops waiting', async () => {
  const slots = new SnapshotSlots();
  const { promise: ended, resolve: end } = Promise.withResolvers();
  const cancelled = new AbortController();
  let started = 0;
  const stream = (signal = new AbortController().signal) =>
    slots.run('team', signal, () => (started++, ended));
  const running = Array.from({ length: 4 }, () => stream());
  const [givenUp, waiting] = [stream(cancelled.signal), stream()];
  await setImmediate();
  expect(started).toBe(4);
  cancelled.abort(new Error('cancelled'));
  await expect(givenUp).rejects.toThrow('cancelled');
  end();
  await Promise.all([...running, waiting]);
  expect(started).toBe(5);
});
