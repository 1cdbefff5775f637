// The thread in which a large index is read.
import { parentPort, workerData } from 'node:worker_threads';
import { entriesIn } from './index-entries.ts';

const { index, chart } = workerData as { index: Uint8Array; chart: string };
parentPort?.postMessage(entriesIn(index, chart), []);
