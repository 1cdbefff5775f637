import type { ClaimSpec } from '../../../src/api/cluster-claim.ts';
import { chooseImage } from '../../../src/clusters/blueprint/images.ts';
import type { PlatformModule } from '../contract.ts';
import { checkAddons } from './addon-checks.ts';
import { readHubAwsStatus } from './fleet-settings.ts';
import { awsSettings, awsSizeOf, networkOf } from './settings.ts';

const regionOf = (spec: ClaimSpec): string => awsSettings(spec).region;

export const awsPlatform: PlatformModule = {
  planClaim({ spec, account }) {
    chooseImage(account, spec.version, regionOf(spec));
    return { awsNetwork: account.spec.aws.network };
  },
  readClaimInputs: ({ hub }) => readHubAwsStatus(hub),

  sizeOf: awsSizeOf,
  readDefaultSize: (role) => awsSizeOf({}, role),
  imageField: 'id',
  imageRegionOf: regionOf,
  shapeOf(spec, { role }) {
    const settings = awsSettings(spec);
    return [settings[role], settings.sshKey];
  },

  readClusterInputs: (_spec, hub) => readHubAwsStatus(hub),
  networkName: 'network',
  regionOf,
  defaultRangesOf: networkOf,
  checkAddons,
  platformStatusOf: (spec) => ({ type: 'AWS', aws: { region: regionOf(spec) } }),

  // The AWS SDK takes more memory than all other activities, and many fleets never need it.
  createClient: async () => (await import('./provider.ts')).awsClient,
};
