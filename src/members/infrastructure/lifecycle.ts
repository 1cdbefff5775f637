import { infrastructures, type Infrastructure } from '../../api/infrastructure.ts';
import type { Lifecycle } from '../../runtime/lifecycle.ts';
import { readInfrastructureInputs, type InfrastructureInputs } from './inputs.ts';
import { OWN_INFRASTRUCTURE } from './names.ts';

export const infrastructureLifecycle: Lifecycle<Infrastructure, InfrastructureInputs, never> = {
  kind: infrastructures,
  finalizers: [],
  // The others describe members, and only give labels to their Clusters.
  isIgnored: ({ metadata }) => metadata.name !== OWN_INFRASTRUCTURE.name,
  readInputs: readInfrastructureInputs,
  toStatus: ({ status }) => ({
    controlPlaneTopology: 'HighlyAvailable',
    infrastructureTopology: 'HighlyAvailable',
    ...status,
  }),
};
