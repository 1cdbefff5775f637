import { log } from '@temporalio/activity';
import { AWAITING_RESTORE } from '../../src/api/names.ts';
import type { Report } from '../../src/api/status.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { ignoring } from '../../src/kube/errors.ts';
import { updateStatus } from '../../src/kube/status.ts';
import {
  requestDigestOf,
  type Lifecycle,
  type ManagedObject,
} from '../../src/runtime/lifecycle.ts';
import { lastReportOf, statusWithReport } from '../../src/runtime/status.ts';
import { RETRYING, type Precondition } from '../../temporal/contract.ts';
import { SubjectApprovals } from './approvals.ts';
import { recordEvent } from './events.ts';
import { getIfCurrent } from './precondition.ts';
import { copyStatus } from './status-copy.ts';

interface ReportWrite {
  server: KubeClient;
  lifecycle: Lifecycle;
  precondition: Precondition;
  report: Report<unknown>;
}

interface Written {
  before: ManagedObject;
  after: ManagedObject;
}

/**
 * Writes `report` to status. A new reason, or a new cause of a stall, is also recorded as an Event.
 * `guess` is the object as the last step left it, which saves a read if it is still so.
 */
export async function writeReport(
  server: KubeClient,
  lifecycle: Lifecycle,
  precondition: Precondition,
  report: Report<unknown>,
  guess?: ManagedObject,
): Promise<void> {
  const write = { server, lifecycle, precondition, report };
  const { before, after } =
    (guess && (await writeOver(guess, write))) ?? (await readAndWrite(write));
  // An object that waits for its status copy to be restored must leave that Secret's name free.
  if (report.reason !== AWAITING_RESTORE) {
    await copyStatus(server, lifecycle, after);
    await lifecycle.records?.tidy(server, before, after);
  }
  const last = lastReportOf(lifecycle, before);
  if (
    last?.reason === report.reason &&
    (report.state !== 'Stalled' || last.message === lastReportOf(lifecycle, after)?.message)
  ) {
    return;
  }
  log.info(report.message, { state: report.state, reason: report.reason });
  await recordEvent(server, before, {
    ...report,
    type: report.state === 'Stalled' || report.reason === RETRYING ? 'Warning' : 'Normal',
  });
}

const readAndWrite = ({ server, lifecycle, precondition, report }: ReportWrite): Promise<Written> =>
  updateStatus(
    server,
    lifecycle.kind,
    () => getIfCurrent(server, lifecycle, precondition),
    async (object) => {
      const status = statusWithReport(lifecycle, object, report, precondition);
      // This comes first, so that whoever sees the object waiting also finds its Approval.
      if (report.reason !== AWAITING_RESTORE) {
        await SubjectApprovals.of(server, lifecycle, object)?.askFor(status);
      }
      return status;
    },
  );

/** Undefined if the guess is wrong, or will not do because Approvals must be made before the write checks it. */
async function writeOver(
  before: ManagedObject,
  { server, lifecycle, precondition, report }: ReportWrite,
): Promise<Written | undefined> {
  const isCurrent = requestDigestOf(lifecycle, before) === precondition.requestDigest;
  if (!isCurrent || lifecycle.approvalRules?.mayAsk(before)) return undefined;
  const status = statusWithReport(lifecycle, before, report, precondition);
  const after = await server
    .replace(lifecycle.kind, { ...before, status }, 'status')
    .catch(ignoring(404, 409));
  return after && { before, after };
}
