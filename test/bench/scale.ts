// Ten times the objects, and what they cost once they have settled.
import { setTimeout as sleep } from 'node:timers/promises';
import { table } from '../../src/cli/terminal/output.ts';
import { connect } from '../../temporal/connection.ts';
import { figureRow } from './figures.ts';
import { cpuSeconds, percentOfCore, restartSlipway, runAsInstalled, usage } from './processes.ts';
import { stopwatchOn } from './stopwatch.ts';
import { untilNoRunIsOpen } from './until.ts';

const [FEW, MANY] = [200, 2000];
/** Long enough for the heaps to be collected. */
const REST_MS = 60_000;
/** Two resyncs, and four probes of each member. */
const IDLE_MS = 60_000;

export async function measureScale(folder, signal) {
  const temporal = connect({ address: folder.info.temporal.address, namespace: 'default' });
  const runs = async () => (await temporal.workflow.count()).count;
  await runAsInstalled(folder);

  const watching = new AbortController();
  const { bulk } = stopwatchOn(folder, AbortSignal.any([signal, watching.signal]));
  await bulk('slipway', 'warm-up', FEW);
  const few = await bulk('slipway', 'few', FEW);
  const cpuBefore = cpuSeconds(folder);
  const many = await bulk('slipway', 'many', MANY);
  const cpuAfter = cpuSeconds(folder);
  watching.abort();

  await untilNoRunIsOpen(folder, signal);
  await sleep(REST_MS, undefined, { signal });
  const [runsAtRest, before] = [await runs(), await usage(folder)];
  await sleep(IDLE_MS, undefined, { signal });
  const [runsWhenIdle, after] = [await runs(), await usage(folder)];
  await restartSlipway(folder);
  await sleep(IDLE_MS, undefined, { signal });
  const runsAfterRestart = await runs();
  await temporal.connection.close();

  const seconds = (ms) => `${(ms / 1000).toFixed(1)} s`;
  const rows = [
    [`${MANY} objects (${seconds(many)}) to ${FEW} (${seconds(few)})`, many / few, 11],
    ['runs in an idle minute', runsWhenIdle - runsAtRest, 0],
    ['MB in worker and watcher', after.megabytes, 600],
    ['% of a core', percentOfCore(before, after), 5],
    ['runs after a restart of both', runsAfterRestart - runsWhenIdle, 0],
  ].map((row) => figureRow(...row));
  console.log(table([[`${MANY + 2 * FEW} SETTLED DISTRIBUTIONS`, 'FIGURE', 'TARGET'], ...rows]));
  const costs = Object.entries(cpuAfter).map(([name, spent]) => [
    name,
    (((spent - cpuBefore[name]) * 1000) / MANY).toFixed(0),
  ]);
  console.log(`\n${table([['PROCESS', 'CPU MS FOR EACH OBJECT'], ...costs])}`);
}
