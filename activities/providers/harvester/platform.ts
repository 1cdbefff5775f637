import { harvesterAccount } from '../../../src/api/harvester-account.ts';
import type { HarvesterMachineSpec } from '../../../src/api/harvester-machine.ts';
import type { PlatformModule } from '../contract.ts';
import { planClaim } from './claim.ts';
import { readClaimInputs, readReferencedVersions } from './inputs.ts';
import { bootVolumeOf, readDefaultSize, sizeOfMachine } from './size.ts';

function withBootImage(
  machine: HarvesterMachineSpec,
  imageName: string | undefined,
): HarvesterMachineSpec {
  const bootVolume = bootVolumeOf(machine);
  const volumes = machine.volumes.map((volume) =>
    volume === bootVolume ? { ...volume, imageName } : volume,
  );
  return { ...machine, volumes };
}

export const harvesterPlatform: PlatformModule = {
  planClaim,
  readClaimInputs,

  sizeOf: ({ harvester }, role, account) =>
    harvester ? sizeOfMachine(harvester[role], account) : {},
  readDefaultSize,
  imageField: 'name',
  namedImageOf: ({ harvester }, role) => harvester && bootVolumeOf(harvester[role])?.imageName,
  withImages(spec, namedImages, account) {
    if (!spec.harvester) return spec;
    const { cluster, master, worker } = spec.harvester;
    const accountImage = account.spec.images?.find(({ version }) => version === spec.version)?.name;
    const harvester = {
      cluster,
      master: withBootImage(master, namedImages.master ?? accountImage),
      worker: withBootImage(worker, namedImages.worker ?? accountImage),
    };
    return { ...spec, harvester };
  },
  shapeOf: ({ harvester }, { role }) => harvester?.[role],

  readClusterInputs: async ({ harvester }, hub) =>
    harvester && readReferencedVersions(harvester.cluster, hub),
  networkName: 'network settings',
  // Harvester has no regions.
  regionOf: ({ accountName }) => accountName,
  defaultRangesOf: (_spec, account) => harvesterAccount.parse(account.spec.harvester ?? {}),
  addonVariablesOf: ({ harvester }): Record<string, string> =>
    harvester ? { targetNamespace: harvester.cluster.targetNamespace } : {},
  platformStatusOf: (_spec, apiHost) => ({
    type: 'KubeVirt',
    kubevirt: { apiServerInternalIP: apiHost },
  }),

  createClient: async () => (await import('./provider.ts')).harvesterClient,
};
