import { expect, test } from 'vitest';
import { pods } from '../../../src/kube/builtin.ts';
import { revive } from '../../../src/sandbox/services.ts';
import { INSTALL, jobs, useCharts } from '../../support/delivery/ledger.ts';
import { eventually, folder, members, processes } from '../../support/sandbox/sandbox.ts';

const { install } = useCharts();
const member = members['member-1'];

test('a hook that ends while no worker lives does not run again, although its time to live is over', async () => {
  const values = { hookImages: { 'pre-install': 'hook:endless' } };
  const { namespace, log, until } = await install({ values });
  await until({ conditions: { 'member-1': { reason: 'AwaitingHook' } } });
  const pod = await eventually(async () => {
    const [running] = await member.list(pods, { namespace });
    expect(running.status.phase).toBe('Running');
    return running;
  });

  await processes.kill('worker');
  try {
    await member.patch(pods, pod.metadata, { status: { phase: 'Succeeded' } }, 'status');
    await eventually(async () => {
      const { metadata } = await member.get(jobs, { namespace, name: 'pre-install' });
      expect(metadata.deletionTimestamp).toBeDefined();
    });
  } finally {
    await revive(folder, 'worker');
  }

  await until({ phase: 'Ready' });
  await eventually(() => expect(log()).toEqual(INSTALL));
  await eventually(async () => {
    expect(await member.get(jobs, { namespace, name: 'pre-install' })).toBeUndefined();
  });
});
