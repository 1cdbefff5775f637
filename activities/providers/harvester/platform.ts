import { harvesterAccount } from '../../../src/api/harvester-account.ts';
import type { HarvesterMachineSpec } from '../../../src/api/harvester-machine.ts';
import type { MachineGroup } from '../../../src/api/provisioned-cluster.ts';
import { DEFAULT_WORKERS, groupOfPool, MASTERS } from '../../../src/clusters/pools/groups.ts';
import type { PlatformModule } from '../contract.ts';
import { planClaim, planPools } from './claim.ts';
import { readClaimInputs, readReferencedVersions } from './inputs.ts';
import { bootVolumeOf, readDefaultSize, sizeOfMachine } from './size.ts';
import { machineTemplateOf } from './templates.ts';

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
  poolBlock: 'harvester',
  planPools,

  sizeOf: ({ harvester }, group, account) =>
    harvester ? sizeOfMachine(machineTemplateOf(harvester, group), account) : {},
  readDefaultSize,
  imageField: 'name',
  namedImageOf: ({ harvester }, group) =>
    harvester && bootVolumeOf(machineTemplateOf(harvester, group))?.imageName,
  withImages(spec, namedImageOf, account) {
    if (!spec.harvester) return spec;
    const { cluster, master, worker, pools = {} } = spec.harvester;
    const accountImage = account.spec.images?.find(({ version }) => version === spec.version)?.name;
    const withImage = (machine: HarvesterMachineSpec, group: MachineGroup) =>
      withBootImage(machine, namedImageOf(group) ?? accountImage);
    const copies = Object.entries(pools).map(
      ([name, machine]) => [name, withImage(machine, groupOfPool({ name }))] as const,
    );
    const harvester = {
      cluster,
      master: withImage(master, MASTERS),
      worker: withImage(worker, DEFAULT_WORKERS),
      ...(copies.length > 0 && { pools: Object.fromEntries(copies) }),
    };
    return { ...spec, harvester };
  },
  shapeOf: ({ harvester }, group) => harvester && machineTemplateOf(harvester, group),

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
