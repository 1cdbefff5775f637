// How a storage class can give a VM a disk. A claim that asks for anything else stays Pending.
import { z } from 'zod';
import { ignoring } from '../../../src/kube/errors.ts';
import { parseStoredJson } from '../../../src/common/stored-json.ts';
import type { KubeObject } from '../../../src/kube/objects.ts';
import { storageProfiles } from './resources.ts';
import type { HarvesterSession } from './session.ts';

export interface DiskMode {
  accessMode: string;
  volumeMode: string;
}

interface StorageClass extends KubeObject {
  provisioner: string;
  parameters?: Record<string, string>;
}

const SHARED_BLOCK = { accessMode: 'ReadWriteMany', volumeMode: 'Block' };
const OWN_BLOCK = { accessMode: 'ReadWriteOnce', volumeMode: 'Block' };
/** The best comes first. A VM can migrate only if all its disks are ReadWriteMany. */
const MODES: DiskMode[] = [
  SHARED_BLOCK,
  { accessMode: 'ReadWriteMany', volumeMode: 'Filesystem' },
  OWN_BLOCK,
  { accessMode: 'ReadWriteOnce', volumeMode: 'Filesystem' },
];

/** An administrator lists a class's modes in this annotation, and Harvester copies them to its StorageProfile. */
const MODES_ANNOTATION = 'cdi.harvesterhci.io/storageProfileVolumeModeAccessModes';
const accessByVolumeMode = z.record(z.string(), z.array(z.string()));

export async function findDiskMode(
  harvester: HarvesterSession,
  storageClass: StorageClass,
): Promise<DiskMode> {
  const { provisioner, parameters } = storageClass;
  if (provisioner === 'driver.longhorn.io') {
    return parameters?.migratable === 'true' ? SHARED_BLOCK : OWN_BLOCK;
  }
  if (provisioner === 'lvm.driver.harvesterhci.io') return OWN_BLOCK;
  const offered = await fetchOfferedModes(harvester, storageClass);
  const isOffered = ({ accessMode, volumeMode }: DiskMode): boolean =>
    offered.some(
      (each) => each.volumeMode === volumeMode && each.accessModes?.includes(accessMode),
    );
  // Harvester's own UI assumes the same of a class that says nothing.
  return MODES.find(isOffered) ?? SHARED_BLOCK;
}

async function fetchOfferedModes(
  { client }: HarvesterSession,
  { metadata: { name, annotations } }: StorageClass,
): Promise<{ volumeMode?: string; accessModes?: string[] }[]> {
  const listed = annotations?.[MODES_ANNOTATION];
  if (!listed) {
    const profile = await client.get(storageProfiles, { name }).catch(ignoring(403));
    return profile?.status?.claimPropertySets ?? [];
  }
  const modes = parseStoredJson(listed, accessByVolumeMode, {
    source: `the annotation ${MODES_ANNOTATION} of StorageClass ${name}`,
    remedy: 'correct it on Harvester, then run "slipway retry"',
  });
  return Object.entries(modes).map(([volumeMode, accessModes]) => ({ volumeMode, accessModes }));
}
