import { MASTERS } from '../../../src/clusters/pools/groups.ts';
import type { PlatformModule } from '../contract.ts';
import { listAccountsUsing, listAddressHolders } from './api-address.ts';
import { accountFilterOf, planClaim } from './claim.ts';
import { vmSizeOf, vsphereRangesOf, vsphereSettings, vsphereSizeOf } from './settings.ts';
import { checkZones } from './zones.ts';

export const vspherePlatform: PlatformModule = {
  accountFilterOf,
  planClaim,
  async readClaimInputs({ spec, hub }) {
    const { apiAddress } = vsphereSettings(spec);
    const holders = await listAddressHolders(hub, apiAddress);
    return [
      ...holders.map(({ metadata }) => metadata.uid),
      ...(await listAccountsUsing(hub, apiAddress)),
    ];
  },
  poolBlock: 'vsphere',
  planPools({ spec, account }) {
    checkZones(account, spec.workerPools ?? []);
    return {};
  },
  privateClaimFields: ['providerVsphereSpec'],
  // The console is the only way into a VM that never joined.
  rootPassword: { fromClaim: (spec) => spec.providerVsphereSpec?.vmPassword },

  sizeOf: vsphereSizeOf,
  readDefaultSize: (role, account) => vsphereSizeOf({}, { role }, account),
  imageField: 'name',
  namedImageOf: (spec) => spec.providerVsphereSpec?.vcenterTemplate,
  withImages: (spec, namedImageOf) => ({
    ...spec,
    providerVsphereSpec: spec.providerVsphereSpec && {
      ...spec.providerVsphereSpec,
      vcenterTemplate: namedImageOf(MASTERS),
      // The claim's thumbprint applies only to the build. vCenter's certificate may be renewed later.
      vcenterThumbprint: undefined,
    },
  }),
  shapeOf(spec, group) {
    const { cpus, memoryMiB, diskGiB } = vmSizeOf(spec, group);
    return [cpus, memoryMiB, diskGiB, spec.providerVsphereSpec?.vcenterTemplate];
  },

  regionOf: (spec) => vsphereSettings(spec).datacenter,
  defaultRangesOf: vsphereRangesOf,
  platformStatusOf: (_spec, apiHost) => ({
    type: 'VSphere',
    vsphere: { apiServerInternalIP: apiHost, apiServerInternalIPs: [apiHost] },
  }),

  createClient: async () => (await import('./provider.ts')).createVsphereClient(),
};
