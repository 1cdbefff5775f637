import { liqoFinalizers } from '../../api/liqo-names.ts';
import { renews, type Renew } from '../../api/liqo.ts';
import type { Lifecycle } from '../../runtime/lifecycle.ts';
import { findOriginalProblem } from '../replication/eligibility.ts';
import { findRenewDrift, readRenewInputs, type RenewInputs } from './inputs.ts';

export const renewLifecycle: Lifecycle<Renew, RenewInputs | undefined, never> = {
  kind: renews,
  finalizers: [liqoFinalizers.replicated],
  // The finalizer exists to delete the copy, so only an original that can be copied needs it.
  needsNoFinalizer: (inputs) =>
    inputs !== undefined && (inputs.role === 'copy' || findOriginalProblem(inputs) !== undefined),
  readInputs: readRenewInputs,
  findPendingWork: findRenewDrift,
  toStatus: ({ status }) => status,
};
