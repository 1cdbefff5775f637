import { once } from 'node:events';
import { createServer } from 'node:http2';
import { expect, onTestFinished, test } from 'vitest';
import { connect, disconnect, GRPC, grpcCodeOf } from '../../../temporal/connection.ts';
import { wake } from '../../../temporal/signals.ts';

const RESOURCE_EXHAUSTED = 8;
const subject = { kind: 'Distribution', namespace: 'team', name: 'settings' };

test('disconnecting lets a call that is being retried end, and refuses new ones', async () => {
  const answers = [RESOURCE_EXHAUSTED, RESOURCE_EXHAUSTED, GRPC.PERMISSION_DENIED];
  const server = createServer().on('stream', (stream, headers) => {
    const isSignal = headers[':path'].includes('SignalWithStart');
    const status = isSignal ? answers.shift() : GRPC.UNIMPLEMENTED;
    stream.on('error', () => {}).resume();
    stream.respond(
      { 'content-type': 'application/grpc', 'grpc-status': status },
      { endStream: true },
    );
    if (isSignal) server.emit('signal');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const temporal = connect(
    { address: `127.0.0.1:${server.address().port}`, namespace: 'default' },
    'test',
  );

  const outcome = wake(temporal, subject).catch(grpcCodeOf);
  await once(server, 'signal');
  await disconnect(temporal);
  expect(answers).toEqual([]);
  expect(await outcome).toBe(GRPC.PERMISSION_DENIED);
  await expect(wake(temporal, subject)).rejects.toThrow('connection to Temporal is closed');
});
