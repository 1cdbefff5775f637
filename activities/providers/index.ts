import type { PlatformName } from '../../src/clusters/platform.ts';
import { awsPlatform } from './aws/platform.ts';
import type { PlatformModule } from './contract.ts';
import { harvesterPlatform } from './harvester/platform.ts';
import { vspherePlatform } from './vsphere/platform.ts';

/** Every platform, by its value of `spec.provider`. */
export const platforms: Record<PlatformName, PlatformModule> = {
  AWS: awsPlatform,
  vSphere: vspherePlatform,
  Harvester: harvesterPlatform,
};
