import { clusters } from '../../../api/cluster.ts';
import { distributions, type Distribution } from '../../../api/distribution.ts';
import { recordsIn } from '../../../common/json.ts';
import { memoize } from '../../../common/memoize.ts';
import { requestDigestOf, type Lifecycle } from '../../../runtime/lifecycle.ts';
import { inputsDigestOf } from '../../../runtime/observation.ts';
import { readingOnce, type ObjectReader } from '../../../runtime/readers.ts';
import { isPinned } from '../../content/content.ts';
import { isJobOrPod } from '../../content/workload.ts';
import { removeLinks, updateLinks } from '../../dependencies/links.ts';
import {
  fetchOrdering,
  orderingInputs,
  type IsObserved,
  type Ordering,
} from '../../dependencies/ordering.ts';
import { isTooLargeToStart } from '../../intent/hub-size.ts';
import { findUnusedPins } from '../../intent/source-status.ts';
import { fittedStatus } from '../../status/fitting.ts';
import type { DeliveryDetails } from '../../status/summary.ts';
import { deliveryApprovalRules } from '../shared/approval-rules.ts';
import { approvalsAndControlsOf } from '../shared/inputs.ts';
import { inputsDespiteInvalidSpec } from '../shared/invalid-spec.ts';
import { deliveryRecords, describeInventory } from '../shared/records.ts';
import { findUnrestored } from '../shared/restore.ts';
import { fullDeliveryMessage } from '../shared/status.ts';
import { distributionInputs, type DistributionInputs } from './inputs.ts';
import { readSourceInputs } from './source-inputs.ts';
import { lastDistributionReport, toDistributionStatus, withLookupNote } from './status.ts';

/** The inventory of a List with more items than this seldom fits into status. */
const LONG_LIST = 1000;

export const distributionLifecycle: Lifecycle<Distribution, DistributionInputs, DeliveryDetails> = {
  kind: distributions,
  finalizers: ['distribution.finalizers.hextech.io'],
  approval: approvalsAndControlsOf,
  approvalRules: deliveryApprovalRules(),
  needsNoFinalizer: (_inputs, object) => isTooLargeToStart(object),
  describeLeftovers: describeInventory,
  records: {
    ...deliveryRecords,
    async discard(hub, distribution) {
      await removeLinks(hub, distribution);
      await deliveryRecords.discard(hub, distribution);
    },
  },
  keepsStatusFor: (distribution) =>
    isPinned(distribution.spec) ||
    hasRevisionsOrJobs(distribution) ||
    hasPackedInventory(distribution)
      ? 'any spec'
      : undefined,
  missingAfterRestore: findUnrestored,
  readInputs: (distribution, hub) => readInputs(distribution, readingOnce(hub)),
  prepare: async (hub, distribution, { ordering }) =>
    ordering?.hasOutdatedLinks === true && updateLinks(hub, distribution),
  inputsForPass: async (distribution, inputs) => ({
    ...(await inputsDespiteInvalidSpec(distribution, inputs)),
    hasFormerSource: (!inputs.source && distribution.status?.source !== undefined) || undefined,
  }),
  findPendingWork: (distribution) => Promise.resolve(findUnusedPins(distribution)),
  hasOwnConditions: true,
  fullMessage: (object, report) => fullDeliveryMessage(object, withLookupNote(object, report)),
  toStatus: (object, report, now) =>
    fittedStatus(object, toDistributionStatus(object, report, now)),
  lastReport: lastDistributionReport,
};

async function readInputs(
  distribution: Distribution,
  hub: ObjectReader,
): Promise<DistributionInputs> {
  const ordering = await readOrdering(distribution, hub);
  return {
    ...distributionInputs(distribution, await hub.list(clusters)),
    source: await readSourceInputs(distribution, hub),
    ordering: ordering && orderingInputs(distribution, ordering),
  };
}

/** `hub` must come from `readingOnce`. */
export const readOrdering = (
  distribution: Distribution,
  hub: ObjectReader,
): Promise<Ordering | undefined> => fetchOrdering(hub, distribution, isObservedWith(hub));

/** Many paths may lead to one dependency, whose inputs are still read only once. */
const isObservedWith = memoize((hub: ObjectReader): IsObserved =>
  memoize(async (dependency: Distribution) => {
    const request = requestDigestOf(distributionLifecycle, dependency);
    const present = inputsDigestOf(request, await readInputs(dependency, hub));
    return present === dependency.status?.observedInputs;
  }),
);

/** After a restore, the members cannot tell which revision was good, what was approved, or which Jobs have already run. */
function hasRevisionsOrJobs({ spec: { rollout, resource = {} }, status }: Distribution): boolean {
  const specifiesJobs = [resource, ...recordsIn(resource.items)].some(({ apiVersion, kind }) =>
    isJobOrPod({ apiVersion: String(apiVersion), kind: String(kind) }),
  );
  const hasRecord = (status?.copies ?? []).some(
    ({ runs, revision }) => runs !== undefined || revision !== undefined,
  );
  const hasApprovals = Boolean(status?.gates ?? status?.protection);
  return rollout !== undefined || hasApprovals || specifiesJobs || hasRecord;
}

/** A restored object with such an inventory must wait for its Secrets. Until its status is back, only the spec can tell. */
const hasPackedInventory = ({ spec: { resource = {} }, status }: Distribution): boolean =>
  status?.inventory?.packed !== undefined || recordsIn(resource.items).length > LONG_LIST;
