import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { startRelay } from './network.ts';

test('a relay drops a client that left while its target was being chosen, and serves the next', async () => {
  let callers = 0;
  const target = createServer((socket) => socket.end(`caller ${++callers}`));
  await once(target.listen(0, '127.0.0.1'), 'listening');
  const choice = Promise.withResolvers();
  const relay = await startRelay('127.0.0.1', 0, () => choice.promise);
  onTestFinished(() => [relay, target].forEach((server) => server.close()));

  const leaver = connect(relay.address().port, '127.0.0.1');
  const [[accepted]] = await Promise.all([once(relay, 'connection'), once(leaver, 'connect')]);
  leaver.resetAndDestroy();
  await once(accepted, 'error');
  choice.resolve({ host: '127.0.0.1', port: target.address().port });

  expect(await text(connect(relay.address().port, '127.0.0.1'))).toBe('caller 1');
});
