import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { freePort } from '../../../src/sandbox/processes/ports.ts';
import { Processes } from '../../../src/sandbox/processes/processes.ts';
import { newSandboxFolder } from '../../support/sandbox/start.ts';

test('a killed process has let go of its port, however long it takes to die', async () => {
  const folder = newSandboxFolder();
  const processes = new Processes(folder);
  onTestFinished(async () => {
    await processes.kill('server');
    rmSync(folder.root, { recursive: true });
  });
  const port = await freePort();
  const script = `
    globalThis.slowToFree = Buffer.alloc(5e8, 1);
    require('node:net').createServer().listen(${port}, '127.0.0.1', () => console.log('listening'));`;
  await processes.start('server', { command: process.execPath, args: ['--eval', script] });
  await processes.untilReady('server', async () => processes.log('server').includes('listening'));

  await processes.kill('server');

  const successor = createServer().listen(port, '127.0.0.1');
  onTestFinished(() => successor.close());
  await once(successor, 'listening');
  expect(successor.address().port).toBe(port);
});
