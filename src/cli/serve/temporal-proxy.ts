import { serveEndpoints, type ListenAddress } from '../../../workers/endpoints.ts';
import { runTemporalProxy } from '../../../workers/temporal-proxy/temporal-proxy.ts';
import { createLogger } from '../../common/log.ts';
import { openHub, type HubOptions } from '../hub/connection.ts';
import { interruption } from '../terminal/interruption.ts';

export async function temporalProxy(
  options: HubOptions & { logLevel: string; listen?: ListenAddress },
): Promise<void> {
  const signal = interruption();
  let isReady = (): boolean => false;
  if (options.listen) await serveEndpoints(options.listen, () => isReady());
  try {
    await runTemporalProxy({
      hub: openHub(options).hub,
      log: createLogger(options.logLevel),
      signal,
      onStarted: (check) => void (isReady = check),
    });
  } catch (error) {
    if (!signal.aborted) throw error;
  }
}
