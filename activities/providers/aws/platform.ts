import type { ClaimSpec } from '../../../src/api/cluster-claim.ts';
import { chooseImage } from '../../../src/clusters/blueprint/images.ts';
import { Stalled } from '../../../src/common/failures.ts';
import type { PlatformModule } from '../contract.ts';
import { checkAddons } from './addon-checks.ts';
import { readHubAwsStatus } from './fleet-settings.ts';
import { awsSettings, awsSizeOf, machineSettingsOf, networkOf } from './settings.ts';

const regionOf = (spec: ClaimSpec): string => awsSettings(spec).region;

/** Only AWS knows which zones exist, but the name of each begins with its region's. */
function checkZoneNames(spec: ClaimSpec): void {
  const region = regionOf(spec);
  for (const { name, zones = [] } of spec.workerPools ?? []) {
    const foreign = zones.find((zone) => !zone.startsWith(region) || zone === region);
    if (!foreign) continue;
    throw new Stalled(
      'ZoneNotFound',
      `${foreign} is not a zone of the cluster's region; give pool ${name} zones such as ${region}a`,
    );
  }
}

export const awsPlatform: PlatformModule = {
  planClaim({ spec, account }) {
    chooseImage(account, spec.version, regionOf(spec));
    checkZoneNames(spec);
    return { awsNetwork: account.spec.aws.network };
  },
  readClaimInputs: ({ hub }) => readHubAwsStatus(hub),
  poolBlock: 'aws',
  planPools({ spec }) {
    checkZoneNames(spec);
    return {};
  },

  sizeOf: awsSizeOf,
  readDefaultSize: (role) => awsSizeOf({}, { role }),
  imageField: 'id',
  imageRegionOf: regionOf,
  shapeOf(spec, group) {
    const { type, diskSize, isSpot } = machineSettingsOf(spec, group);
    return [{ type, diskSize, ...(isSpot && { isSpot }) }, awsSettings(spec).sshKey];
  },
  isSpot: (spec, group) => machineSettingsOf(spec, group).isSpot,

  readClusterInputs: (_spec, hub) => readHubAwsStatus(hub),
  networkName: 'network',
  regionOf,
  defaultRangesOf: networkOf,
  checkAddons,
  platformStatusOf: (spec) => ({ type: 'AWS', aws: { region: regionOf(spec) } }),

  // The AWS SDK takes more memory than all other activities, and many fleets never need it.
  createClient: async () => (await import('./provider.ts')).awsClient,
};
