// The process through which a sandbox's servers call out. It runs in the sandbox's folder, and its
// argument is its URL.
import { rmSync } from 'node:fs';
import { required } from '../../common/failures.ts';
import { startConnectProxy } from './connect-proxy.ts';
import { EGRESS_SOCKET } from './settings.ts';

function loopbackPortOf(endpoint: string): number | undefined {
  const [, port] = /^127\.0\.0\.1:(\d+)$/.exec(endpoint) ?? [];
  return port === undefined ? undefined : Number(port);
}

const ownURL = new URL(required(process.argv[2], "the proxy's URL"));
rmSync(EGRESS_SOCKET, { force: true });
for (const address of [Number(ownURL.port), EGRESS_SOCKET]) {
  await startConnectProxy(address, loopbackPortOf, (target) => console.log(`refused ${target}`));
}
console.log('egress started');
