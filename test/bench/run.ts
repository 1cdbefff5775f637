import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DefaultLogger, Runtime } from '@temporalio/worker';
import { interruption } from '../../src/cli/terminal/interruption.ts';
import { SandboxFolder } from '../../src/sandbox/folder.ts';
import { sandboxDown, sandboxUp } from '../../src/sandbox/sandbox.ts';
import { measureChart } from './chart.ts';
import { measureDelivery } from './delivery.ts';
import { settingList } from './figures.ts';
import { measureFleet } from './fleet.ts';
import { measureInput } from './input.ts';
import { measureLargeRollout } from './large-rollout.ts';
import { measureLargeUpgrade } from './large-upgrade.ts';
import { measurePeering } from './peering.ts';
import { measureRoom } from './room.ts';
import { measureScale } from './scale.ts';

const interrupted = interruption();
Runtime.install({ logger: new DefaultLogger('ERROR') });

async function onSandbox(members, measure) {
  const folder = new SandboxFolder(mkdtempSync(join(tmpdir(), 'slipway-bench-')));
  const stop = new AbortController();
  const signal = AbortSignal.any([stop.signal, interrupted]);
  let hasSucceeded = false;
  try {
    await sandboxUp(folder, { members, clouds: [], signal });
    await measure(folder, signal);
    hasSucceeded = true;
  } finally {
    stop.abort();
    await sandboxDown(folder);
    if (hasSucceeded) rmSync(folder.root, { recursive: true, force: true });
    else console.error(`The sandbox's logs are in ${folder.path('logs')}`);
  }
}

const parts = {
  delivery: () => onSandbox(5, measureDelivery),
  chart: () => onSandbox(5, measureChart),
  scale: () => onSandbox(5, measureScale),
  async fleet() {
    for (const size of settingList('BENCH_MEMBERS', [100, 1000])) {
      await onSandbox(0, (folder, signal) => measureFleet(Number(size), folder, signal));
    }
  },
  room: () => onSandbox(0, measureRoom),
  rollout: () => onSandbox(0, measureLargeRollout),
  peering: () => onSandbox(6, measurePeering),
  upgrade: () => onSandbox(0, measureLargeUpgrade),
  input: measureInput,
};

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(parts);
for (const name of chosen) {
  if (!Object.hasOwn(parts, name)) {
    throw new Error(`there is no part "${name}"; give ${Object.keys(parts).join(' or ')}`);
  }
  await parts[name]();
}
