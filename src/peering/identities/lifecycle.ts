import { identities, type Identity } from '../../api/liqo.ts';
import { reportFromConditions } from '../../api/status.ts';
import type { Lifecycle } from '../../runtime/lifecycle.ts';
import { findIdentityDrift, readIdentityInputs, type IdentityInputs } from './inputs.ts';

export const identityLifecycle: Lifecycle<Identity, IdentityInputs | undefined, never> = {
  kind: identities,
  finalizers: [],
  waitsForDate: ({ status }) =>
    status?.expiresAt !== undefined && reportFromConditions(status.conditions)?.state === 'Ready',
  readInputs: readIdentityInputs,
  findPendingWork: findIdentityDrift,
  toStatus: ({ status }) => status,
};
