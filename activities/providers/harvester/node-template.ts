import type { HarvesterMachineSpec } from '../../../src/api/harvester-machine.ts';
import type { NodeTemplate } from '../../../src/clusters/platform.ts';
import { ignoring } from '../../../src/kube/errors.ts';
import {
  ARCHITECTURE_LABEL,
  kubeletLabelsOf,
  REGION_LABEL,
} from '../../../src/clusters/pools/node-labels.ts';
import { allowsZone, listHostLabels, zonesOf } from './placement.ts';
import type { ResolvedMachine } from './resolve.ts';
import { ZONE_LABEL } from './resources.ts';
import type { HarvesterSession } from './session.ts';

/** Harvester's cloud provider gives a Node the zone and the region of its VM's host, and no instance type. */
export async function describeNodes(
  harvester: HarvesterSession,
  template: HarvesterMachineSpec,
  { disks }: ResolvedMachine,
  namedZones: string[] | undefined,
): Promise<NodeTemplate> {
  const hosts = (await listHostLabels(harvester).catch(ignoring(403))) ?? [];
  const architecture = hosts[0]?.[ARCHITECTURE_LABEL] ?? 'amd64';
  const zones = namedZones ?? zonesOf(hosts).filter((zone) => allowsZone(template, zone));
  return {
    cpus: template.cpu,
    memory: template.memory,
    disk: disks.find(({ image }) => image)?.size ?? '0',
    architecture,
    labels: kubeletLabelsOf(architecture),
    zones: zones.map((name) => {
      const region = hosts.find((host) => host[ZONE_LABEL] === name)?.[REGION_LABEL];
      return { name, labels: { [ZONE_LABEL]: name, ...(region && { [REGION_LABEL]: region }) } };
    }),
  };
}
