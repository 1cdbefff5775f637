import { Stalled } from '../../src/common/failures.ts';
import type { WithProvider } from './contract.ts';
import { withHarvesterProvider } from './harvester/provider.ts';
import { withVsphere } from './vsphere/provider.ts';

/** The AWS SDK takes more memory than the rest of the activities, and many fleets never need it. */
const withAws: WithProvider = async (input, work) =>
  (await import('./aws/provider.ts')).withAws(input, work);

const PROVIDERS = { AWS: withAws, vSphere: withVsphere, Harvester: withHarvesterProvider };

/** On the wrong platform a cluster would look as if it had been deleted, and its teardown as done. */
export const withProvider: WithProvider = (input, work) =>
  PROVIDERS[input.cluster.spec.provider](input, async (provider) => {
    const { metadata, spec, status } = input.cluster;
    if (!status?.platformID || status.platformID === (await provider.identify?.())) {
      return work(provider);
    }
    throw new Stalled(
      'PlatformChanged',
      `cluster ${metadata.name} is not on the ${spec.provider} that its credentials now lead to; an administrator must correct CloudAccount ${spec.accountName} or its Secret, or if the platform was rebuilt, remove status.platformID and run "slipway retry"`,
    );
  });
