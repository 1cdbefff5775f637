import type { PlatformModule } from '../contract.ts';
import { listAccountsUsing, listAddressHolders } from './api-address.ts';
import { accountFilterOf, planClaim } from './claim.ts';
import { vsphereRangesOf, vsphereSettings, vsphereSizeOf } from './settings.ts';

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
  privateClaimFields: ['providerVsphereSpec'],
  // The console is the only way into a VM that never joined.
  rootPassword: { fromClaim: (spec) => spec.providerVsphereSpec?.vmPassword },

  sizeOf: (spec, _role, account) => vsphereSizeOf(spec, account),
  readDefaultSize: (_role, account) => vsphereSizeOf({}, account),
  imageField: 'name',
  namedImageOf: (spec) => spec.providerVsphereSpec?.vcenterTemplate,
  withImages: (spec, namedImages) => ({
    ...spec,
    providerVsphereSpec: spec.providerVsphereSpec && {
      ...spec.providerVsphereSpec,
      vcenterTemplate: namedImages.master,
      // The claim's thumbprint applies only to the build. vCenter's certificate may be renewed later.
      vcenterThumbprint: undefined,
    },
  }),
  shapeOf(spec) {
    const { cpus, memoryMiB, diskGiB } = vsphereSettings(spec);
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
