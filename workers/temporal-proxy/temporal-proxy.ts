// Temporal's single-process server has no authentication. In the chart it therefore listens only on
// its Pod's loopback, and this process is the way in.
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { messageOf } from '../../src/common/failures.ts';
import { TEMPORAL_PROXY_PORT, TEMPORAL_SERVER } from '../../src/install/bundled-temporal.ts';
import type { ProcessContext } from '../process-context.ts';
import { whenAvailable } from '../when-available.ts';
import { ensureCertificates } from './certificates.ts';
import { TlsProxy } from './tls-proxy.ts';

const CERTIFICATE_CHECK_MS = 10_000;

/** Runs until the signal aborts. An outage of the hub changes nothing once it has started. */
export async function runTemporalProxy(
  context: Pick<ProcessContext, 'hub' | 'log' | 'signal' | 'onStarted'>,
): Promise<void> {
  const { log, signal } = context;
  const hub = context.hub.until(signal);
  let identity = await whenAvailable('the hub', () => ensureCertificates(hub), context);
  const proxy = new TlsProxy(identity, TEMPORAL_SERVER);
  await proxy.listen({ port: TEMPORAL_PROXY_PORT });
  context.onStarted?.(() => !signal.aborted);
  log.info('proxy started');
  try {
    for (;;) {
      await sleep(CERTIFICATE_CHECK_MS, undefined, { signal });
      try {
        const latest = await ensureCertificates(hub);
        if (isDeepStrictEqual(latest, identity)) continue;
        proxy.replaceIdentity(latest);
        identity = latest;
        log.info('the certificates have changed; clients need the new one');
      } catch (error) {
        signal.throwIfAborted();
        log.warn({ error: messageOf(error) }, 'could not check the certificates; will try again');
      }
    }
  } finally {
    proxy.close();
  }
}
