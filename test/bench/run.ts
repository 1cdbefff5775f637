import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DefaultLogger, Runtime } from '@temporalio/worker';
import { interruption } from '../../src/cli/terminal/interruption.ts';
import { SandboxFolder } from '../../src/sandbox/folder.ts';
import { sandboxDown, sandboxUp } from '../../src/sandbox/sandbox.ts';
import { measureDelivery } from './delivery.ts';
import { measureInput } from './input.ts';
import { measureLargeRollout } from './large-rollout.ts';
import { measureLargeUpgrade } from './large-upgrade.ts';
import { measurePeering } from './peering.ts';
import { measureScale } from './scale.ts';

const interrupted = interruption();
Runtime.install({ logger: new DefaultLogger('ERROR') });

async function onSandbox(members, measure) {
  const folder = new SandboxFolder(mkdtempSync(join(tmpdir(), 'slipway-bench-')));
  const stop = new AbortController();
  const signal = AbortSignal.any([stop.signal, interrupted]);
  try {
    await sandboxUp(folder, { members, clouds: [], signal });
    await measure(folder, signal);
  } finally {
    stop.abort();
    await sandboxDown(folder);
    rmSync(folder.root, { recursive: true, force: true });
  }
}

const parts = {
  delivery: () => onSandbox(5, measureDelivery),
  scale: () => onSandbox(5, measureScale),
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
