// The process through which a sandbox's servers call out. It runs in the sandbox's folder, and its
// argument is its URL.
import { rmSync } from 'node:fs';
import { startConnectProxy } from './connect-proxy.ts';
import { EGRESS_SOCKET } from './settings.ts';

rmSync(EGRESS_SOCKET, { force: true });
for (const address of [Number(new URL(process.argv[2] ?? '').port), EGRESS_SOCKET]) {
  await startConnectProxy(
    address,
    (endpoint) => Number(/^127\.0\.0\.1:(\d+)$/.exec(endpoint)?.[1]) || undefined,
    (target) => console.log(`refused ${target}`),
  );
}
console.log('egress started');
