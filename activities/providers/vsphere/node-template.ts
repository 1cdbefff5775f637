import type { MachineGroup } from '../../../src/api/provisioned-cluster.ts';
import type { NodeTemplate } from '../../../src/clusters/platform.ts';
import { poolOf } from '../../../src/clusters/pools/groups.ts';
import { kubeletLabelsOf, ZONE_LABEL } from '../../../src/clusters/pools/node-labels.ts';
import { chooseDiskSizeKiB, fetchHardware } from './hardware.ts';
import { locateTemplate } from './inventory.ts';
import { templateOf } from './preflight.ts';
import type { VsphereSession } from './session.ts';
import { vmSizeOf } from './settings.ts';

/** vSphere runs on nothing else. */
const ARCHITECTURE = 'amd64';

/**
 * A VM without a zone is made in the cluster's own resource pool, so only a pool that names zones has any.
 * The labels for the instance type and for storage are left out, because they depend on the cloud
 * controller's table of operating systems and on the names of vCenter's tag categories.
 */
export async function describeNodes(
  vsphere: VsphereSession,
  group: MachineGroup,
): Promise<NodeTemplate> {
  const { spec } = vsphere.cluster;
  const size = vmSizeOf(spec, group);
  const image = templateOf(vsphere);
  const hardware = await fetchHardware(vsphere, await locateTemplate(vsphere, image));
  return {
    cpus: size.cpus,
    memory: `${size.memoryMiB}Mi`,
    disk: `${chooseDiskSizeKiB(size, hardware, image)}Ki`,
    architecture: ARCHITECTURE,
    labels: kubeletLabelsOf(ARCHITECTURE),
    zones: (poolOf(spec, group)?.zones ?? []).map((name) => ({
      name,
      labels: { [ZONE_LABEL]: name },
    })),
  };
}
