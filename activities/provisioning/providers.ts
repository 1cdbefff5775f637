import { withAws } from '../aws/provider.ts';
import { withHarvesterProvider } from '../harvester/provider.ts';
import { withVsphere } from '../vsphere/provider.ts';
import type { WithProvider } from './provider.ts';

const PROVIDERS = { AWS: withAws, vSphere: withVsphere, Harvester: withHarvesterProvider };

export const withProvider: WithProvider = (input, work) =>
  PROVIDERS[input.cluster.spec.provider](input, work);
