import { distributions, type Distribution } from '../../../src/api/distribution.ts';
import type { SourceStatus } from '../../../src/api/source.ts';
import { digest } from '../../../src/common/digest.ts';
import { messageOf } from '../../../src/common/failures.ts';
import { truncate } from '../../../src/common/text.ts';
import { afterCheck, withSourceStatus } from '../../../src/delivery/intent/source-status.ts';
import { addressOf } from '../../../src/delivery/sources/address.ts';
import { resolveVersion } from '../../../src/delivery/sources/fetch/fetch-source.ts';
import { checkIntervalOf } from '../../../src/delivery/sources/pins/requests.ts';
import { senderOf } from '../../../src/delivery/sync/rights.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { retryOnConflict } from '../../../src/kube/errors.ts';
import type { SourceCheck } from '../../../temporal/source-checks.ts';
import { cancellation } from '../../runtime/boundary.ts';
import { recordEvent } from '../../runtime/events.ts';
import type { DeliveryDependencies } from '../dependencies.ts';
import { isSameSourceStatus } from './source-work.ts';

const MAX_MESSAGE_LENGTH = 1000;

export const sourceCheckActivities = ({ hub, adminNamespaces }: DeliveryDependencies) => ({
  /** Asks the source for its version. Only a new one is written to status, and that wakes the Distribution's workflow. */
  async checkSource(key: SourceCheck): Promise<void> {
    const checked = await hub.get(distributions, key);
    const source = checked?.spec.source;
    if (!checked || !source || checkIntervalOf(checked) === undefined) return;
    const sender = senderOf(key.namespace, adminNamespaces);
    const signal = cancellation();
    let version: string;
    try {
      version = await resolveVersion(source, { hub, sender, signal });
    } catch (error) {
      signal.throwIfAborted();
      await recordFailure(hub, checked, truncate(messageOf(error), MAX_MESSAGE_LENGTH));
      throw error;
    }
    await update(hub, checked, (stored) => afterCheck(stored, version));
  },
});

/** Only the first failure of a series is recorded, since its text may differ each time. */
async function recordFailure(hub: KubeClient, checked: Distribution, cause: string): Promise<void> {
  const isFirst = await update(hub, checked, (stored) => ({
    ...stored,
    checkFailure: stored.checkFailure ?? cause,
  }));
  if (!isFirst || checked.status?.source?.problem) return;
  const message = `Slipway cannot check for a new version, and goes on with the one that it has: ${cause}`;
  await recordEvent(hub, checked, { type: 'Warning', reason: 'SourceCheckFailed', message });
}

/** Returns whether it wrote. The result of a check is dropped if the source has been edited or fetched meanwhile. */
function update(
  hub: KubeClient,
  checked: Distribution,
  change: (stored: SourceStatus) => SourceStatus,
): Promise<boolean> {
  const subjectOf = ({ metadata, spec, status }: Distribution): string =>
    digest([metadata.uid, spec.source && addressOf(spec.source), status?.source?.fetched]);
  return retryOnConflict(async () => {
    const live = await hub.get(distributions, checked.metadata);
    const stored = live?.status?.source;
    if (!live || !stored || subjectOf(live) !== subjectOf(checked)) return false;
    const next = change(stored);
    if (isSameSourceStatus(next, stored)) return false;
    await hub.replace(distributions, withSourceStatus(live, next), 'status');
    return true;
  });
}
