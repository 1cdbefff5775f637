// Sets up the logs and the metrics of Temporal's SDK, which has one runtime for each process.
import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { DefaultLogger, makeTelemetryFilterString, Runtime } from '@temporalio/worker';
import { messageOf } from '../src/common/failures.ts';
import type { Logger } from '../src/common/log.ts';
import type { ProcessContext } from './process-context.ts';

const LEVELS = {
  TRACE: 'trace',
  DEBUG: 'debug',
  INFO: 'debug',
  WARN: 'warn',
  ERROR: 'error',
} as const;

const METRICS_DEADLINE_MS = 5000;

let isInstalled = false;

/** Only the first call has an effect, since a worker may stop and start again within one process. */
export async function installRuntime({ log, addMetrics }: ProcessContext): Promise<void> {
  if (isInstalled) return;
  isInstalled = true;
  // The SDK can only serve its metrics itself. It does so on loopback, and `/metrics` passes them on.
  const bindAddress = addMetrics && `127.0.0.1:${await findFreePort()}`;
  Runtime.install({
    shutdownSignals: [],
    logger: sdkLogger(log),
    telemetryOptions: {
      logging: { filter: makeTelemetryFilterString({ core: 'WARN', other: 'ERROR' }), forward: {} },
      metrics: bindAddress
        ? {
            prometheus: {
              bindAddress,
              countersTotalSuffix: true,
              unitSuffix: true,
              useSecondsForDurations: true,
            },
          }
        : undefined,
    },
  });
  addMetrics?.(() => fetchMetrics(`http://${bindAddress}/metrics`));
}

/** The SDK serves nothing while it has no connection, and that must not hide the process's other metrics. */
const fetchMetrics = (url: string): Promise<string> =>
  fetch(url, { signal: AbortSignal.timeout(METRICS_DEADLINE_MS) })
    .then((response) => response.text())
    .catch(() => '');

const sdkLogger = (log: Logger): DefaultLogger =>
  new DefaultLogger(
    log.isLevelEnabled('debug') ? 'DEBUG' : 'INFO',
    ({ level, message, meta = {} }) => {
      // This is expected on the two queues that have only activities.
      if (message.startsWith('No workflows registered')) return;
      const { error, taskToken: _, ...fields } = meta as Record<string, unknown>;
      // At level INFO only the activities' own lines are kept. The SDK's go to debug.
      log[level === 'INFO' && fields.sdkComponent === 'activity' ? 'info' : LEVELS[level]](
        { ...fields, error: error === undefined ? undefined : messageOf(error) },
        message,
      );
    },
  );

async function findFreePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}
