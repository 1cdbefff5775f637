// One team's edits while another team's flood of Distributions is being delivered.
import { setTimeout as sleep } from 'node:timers/promises';
import { table } from '../../src/cli/terminal/output.ts';
import { figureRow, median, range } from './figures.ts';
import { profiled } from './profiles.ts';

const FLOOD = 500;
const QUIET_EDITS = 21;
const TARGET = 10;

export async function measureFlood(folder, { bulk, timed }) {
  await bulk('slipway', 'quiet', 1);
  let revision = 0;
  async function edit() {
    await sleep(200);
    return timed('slipway', 'slipway-quiet', ['object-0'], String(++revision));
  }
  const quiet = [];
  while (quiet.length < QUIET_EDITS) quiet.push(await edit());

  // The edits run from the moment when the hub holds the whole flood until its last copy has arrived.
  const flooded = [];
  const written = Promise.withResolvers();
  const arrived = new AbortController();
  const editing = written.promise.then(async () => {
    do flooded.push(await edit());
    while (!arrived.signal.aborted);
  });
  const hooks = { onWritten: written.resolve, onArrived: () => arrived.abort() };
  const [floodMs] = await profiled(folder, 'delivery-flood', () =>
    Promise.all([bulk('slipway', 'flood', FLOOD, hooks), editing]),
  );

  const rows = [
    figureRow('seconds for the flood', floodMs / 1000),
    [`one edit before it (median of ${quiet.length})`, range(quiet)],
    [`one edit during it (median of ${flooded.length})`, range(flooded)],
    figureRow('their ratio', median(flooded) / median(quiet), TARGET),
    figureRow('the same for the slowest edit', Math.max(...flooded) / median(quiet)),
  ];
  console.log(`\n${table([[`A FLOOD OF ${FLOOD}`, 'FIGURE', 'TARGET'], ...rows])}`);
}
