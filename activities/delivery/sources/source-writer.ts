// The one place where contents are added to `status.source` and dropped from it.
import { distributions, type Distribution } from '../../../src/api/distribution.ts';
import type { SourceStatus } from '../../../src/api/source.ts';
import { digest } from '../../../src/common/digest.ts';
import { Superseded } from '../../../src/common/failures.ts';
import { contentsNamedBy, withSourceStatus } from '../../../src/delivery/intent/source-status.ts';
import { distributionLifecycle } from '../../../src/delivery/lifecycles/distribution/lifecycle.ts';
import { ContentStore } from '../../../src/delivery/sources/store/content-store.ts';
import { senderOf } from '../../../src/delivery/sync/rights.ts';
import { retryOnConflict } from '../../../src/kube/errors.ts';
import { statusWithReport } from '../../../src/runtime/status.ts';
import { workflowIdOf, type Precondition } from '../../../temporal/contract.ts';
import { cancellation } from '../../runtime/boundary.ts';
import { withLease } from '../../runtime/lease.ts';
import type { DeliveryDependencies } from '../dependencies.ts';
import { isSameSourceStatus, readSourceScope, type SourceScope } from './source-work.ts';

export interface SourceWriter {
  store: ContentStore;
  signal: AbortSignal;
  /** Writes the status that `change` gives for the live object, and then discards the contents that it does not name. */
  commit: (
    change: (scope: SourceScope) => SourceStatus | undefined | Promise<SourceStatus | undefined>,
  ) => Promise<void>;
}

export const contentStoreOf = (
  { hub, adminNamespaces }: DeliveryDependencies,
  owner: Precondition<'Distribution'>,
): ContentStore =>
  new ContentStore(hub, workflowIdOf(owner), senderOf(owner.namespace, adminNamespaces));

/** A content is stored before status names it. The Lease keeps another step from discarding it in between. */
export function withSourceWriter(
  dependencies: DeliveryDependencies,
  precondition: Precondition<'Distribution'>,
  work: (writer: SourceWriter) => Promise<void>,
): Promise<void> {
  const { hub } = dependencies;
  const store = contentStoreOf(dependencies, precondition);
  const cancelled = cancellation();

  return withLease(hub, `source-${digest(workflowIdOf(precondition))}`, cancelled, (signal) => {
    const commit: SourceWriter['commit'] = async (change) => {
      const written = await retryOnConflict(async () => {
        const scope = await readSourceScope(dependencies, precondition);
        const next = await change(scope);
        signal.throwIfAborted();
        if (!isSameSourceStatus(next, scope.live.status?.source)) {
          await hub.replace(distributions, withNext(scope.live, next, precondition), 'status');
        }
        return next;
      });
      signal.throwIfAborted();
      await store.holdOnly(contentsNamedBy(written));
    };
    return work({ store, signal, commit }).catch((error: unknown) => {
      // No write to the hub is cut short by a cancellation, so the next pass need not wait for the Lease to run out.
      throw cancelled.aborted ? new Superseded() : error;
    });
  });
}

/** A new pin may come without an edit, so the same write must show that the Distribution is no longer Ready. */
function withNext(
  live: Distribution,
  source: SourceStatus | undefined,
  precondition: Precondition<'Distribution'>,
): Distribution {
  const next = withSourceStatus(live, source);
  if (!source?.pin || source.pin === live.status?.source?.pin) return next;
  const message = source.version ? `Delivering version ${source.version}` : 'Delivering';
  const report = { state: 'Progressing', reason: 'Delivering', message } as const;
  return { ...next, status: statusWithReport(distributionLifecycle, next, report, precondition) };
}
