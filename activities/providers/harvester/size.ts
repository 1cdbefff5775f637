// How large the VMs of a machine template are.
import type { CloudAccount } from '../../../src/api/cloud-account.ts';
import {
  harvesterMachineTemplates,
  type HarvesterMachineSpec,
} from '../../../src/api/harvester-machine.ts';
import { SYSTEM_NAMESPACE } from '../../../src/api/names.ts';
import type { MachineRole } from '../../../src/api/provisioned-cluster.ts';
import { isListedImage } from '../../../src/clusters/blueprint/images.ts';
import type { MachineSize } from '../../../src/clusters/platform.ts';
import { sumResources } from '../../../src/kube/quantity.ts';
import type { ObjectReader } from '../../../src/runtime/readers.ts';

/** The first image is the one with Kubernetes in it. */
export const bootVolumeOf = ({ volumes }: HarvesterMachineSpec) =>
  volumes.find(({ volumeType }) => volumeType === 'image');

/** A `volumeSize` that is not a quantity counts as nothing, because no VM can be made with it. */
export function sizeOfMachine(machine: HarvesterMachineSpec, account: CloudAccount): MachineSize {
  const { cpu, memory, volumes } = machine;
  const { disk } = sumResources(
    volumes.map(({ volumeSize = 0 }) => ({ disk: String(volumeSize) })),
  );
  const bootVolume = bootVolumeOf(machine);
  const bootsAccountImage = !bootVolume?.imageName || isListedImage(account, bootVolume.imageName);
  const unsizedImages = volumes
    .filter(({ volumeSize }) => volumeSize === undefined)
    .filter((volume) => volume !== bootVolume || !bootsAccountImage)
    .map(({ imageName }) =>
      imageName && !isListedImage(account, imageName)
        ? `image ${imageName}`
        : "a further copy of the account's image",
    );
  return { cpus: cpu, memory, disk, unsizedImages };
}

export async function readDefaultSize(
  role: MachineRole,
  account: CloudAccount,
  hub: ObjectReader,
): Promise<MachineSize | undefined> {
  const name = account.spec.harvester?.[`${role}Template`];
  if (!name) return undefined;
  const template = await hub.get(harvesterMachineTemplates, { namespace: SYSTEM_NAMESPACE, name });
  const machine = template?.spec?.template?.spec;
  return machine && sizeOfMachine(machine, account);
}
