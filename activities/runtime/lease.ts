import { setInterval, setTimeout as sleep } from 'node:timers/promises';
import { SYSTEM_NAMESPACE } from '../../src/api/names.ts';
import { Stalled, Superseded } from '../../src/common/failures.ts';
import { leases, type Lease } from '../../src/kube/builtin.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { hasCode, ignoring } from '../../src/kube/errors.ts';

const DURATION_SECONDS = 10;
const RENEW_MS = 2000;
const CONTEND_MS = 500;

/**
 * Runs `work` while no other worker runs work of the same name. Temporal alone does not promise
 * that: the activity of a terminated, reset or timed-out run goes on beside its successor, and two
 * that both look before creating would both create.
 *
 * After a failure of unknown outcome the lease is left to run out, so that whatever was created has
 * become visible by the time anyone looks again.
 */
export async function withLease<T>(
  hub: KubeClient,
  name: string,
  cancelled: AbortSignal,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const lease = await acquire(hub, name, cancelled);
  const done = new AbortController();
  const lost = new AbortController();
  const renewals = keepRenewing(hub, lease, done.signal).catch(() =>
    lost.abort(new Error(`lost Lease ${SYSTEM_NAMESPACE}/${name}`)),
  );
  let isOutcomeKnown = true;
  try {
    return await work(AbortSignal.any([cancelled, lost.signal]));
  } catch (error) {
    isOutcomeKnown = error instanceof Stalled || error instanceof Superseded;
    throw error;
  } finally {
    const wasLost = lost.signal.aborted;
    done.abort();
    await renewals;
    if (isOutcomeKnown && !wasLost) await hub.delete(leases, lease.metadata);
  }
}

async function acquire(hub: KubeClient, name: string, signal: AbortSignal): Promise<Lease> {
  const key = { namespace: SYSTEM_NAMESPACE, name };
  for (;;) {
    const held = await hub.get(leases, key);
    if (!held) {
      const created = await hub.create(leases, renewed({ metadata: key })).catch(ignoring(409));
      if (created) return created;
    } else if (hasRunOut(held)) {
      // Deleted and made anew, so that its UID tells the old holder that it is no longer theirs.
      await hub.delete(leases, held.metadata, held.metadata).catch(ignoring(409));
    } else {
      await sleep(CONTEND_MS, undefined, { signal });
    }
  }
}

async function keepRenewing(hub: KubeClient, lease: Lease, signal: AbortSignal): Promise<void> {
  for await (const _ of setInterval(RENEW_MS, undefined, { signal })) {
    try {
      const urgent = hub.urgently().until(AbortSignal.timeout(RENEW_MS * 2));
      lease = await urgent.replace(leases, renewed(lease));
    } catch (error) {
      if (hasCode(error, 404, 409) || hasRunOut(lease, RENEW_MS * 2)) throw error;
    }
  }
}

/** Leases keep time in microseconds, and insist on all six digits. */
export const renewed = ({ metadata, spec }: Lease): Lease => ({
  metadata,
  spec: {
    holderIdentity: spec?.holderIdentity,
    leaseDurationSeconds: DURATION_SECONDS,
    renewTime: new Date().toISOString().replace('Z', '000Z'),
  },
});

const hasRunOut = ({ spec }: Lease, marginMs = 0): boolean =>
  Date.parse(spec?.renewTime ?? '0') + DURATION_SECONDS * 1000 < Date.now() + marginMs;
