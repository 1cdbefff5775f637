import { annotations } from '../../api/names.ts';
import { peerings, type Peering } from '../../api/peering.ts';
import { reportFromConditions } from '../../api/status.ts';
import type { Lifecycle } from '../../runtime/lifecycle.ts';
import { WORKLOAD_REASONS } from '../slices/placement.ts';
import { findPeeringDrift, readPeeringInputs, type PeeringInputs } from './inputs.ts';
import type { PeeringDetails } from './status.ts';

export const peeringLifecycle: Lifecycle<Peering, PeeringInputs, PeeringDetails> = {
  kind: peerings,
  keepsStatusFor: () => 'any spec',
  finalizers: ['slipway.dev/unpeer'],
  // The empty string is part of the revision of every Peering that has no such annotation.
  approval: ({ metadata }) => metadata.annotations?.[annotations.renew] ?? '',
  needsNoFinalizer: ({ duplicateOf }) => duplicateOf !== undefined,
  waitsForDate({ status }) {
    const reason = reportFromConditions(status?.conditions)?.reason;
    const triesSlices = status?.consumer?.answeredBy === 'Liqo';
    return (
      reason === 'CredentialNotWorking' ||
      (triesSlices && reason === WORKLOAD_REASONS.cannotRunPods)
    );
  },
  readInputs: readPeeringInputs,
  findPendingWork: findPeeringDrift,
  toStatus: ({ status }, report) => ({ ...status, observedMembers: undefined, ...report.details }),
};
