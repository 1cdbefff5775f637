import { liqoFinalizers, originOf } from '../../api/liqo-names.ts';
import { resourceSlices, type ResourceSlice } from '../../api/liqo.ts';
import type { Lifecycle } from '../../runtime/lifecycle.ts';
import { findSliceDrift } from './drift.ts';
import { findSliceProblem } from './eligibility.ts';
import { readSliceInputs, type SliceInputs } from './inputs.ts';
import { WORKLOAD_REASONS } from './placement.ts';
import { lastSliceReportOf } from './status.ts';

export const sliceLifecycle: Lifecycle<ResourceSlice, SliceInputs | undefined, never> = {
  kind: resourceSlices,
  finalizers: [liqoFinalizers.replicated],
  needsNoFinalizer: (inputs) => inputs !== undefined && findSliceProblem(inputs) !== undefined,
  waitsForDate: (slice) =>
    originOf(slice) === undefined
      ? slice.status?.reason === WORKLOAD_REASONS.cannotRunPods
      : slice.status?.renewsAt !== undefined && slice.status.phase !== 'Stalled',
  readInputs: readSliceInputs,
  findPendingWork: findSliceDrift,
  hasOwnConditions: true,
  toStatus: ({ status }, { state, reason }) => ({ ...status, phase: state, reason }),
  lastReport: lastSliceReportOf,
};
