// A spec has one version, and an upgrade makes machines of several. This is the spec as it reads for each.
import type { AccountImage, CloudAccount } from '../../api/cloud-account.ts';
import { annotations } from '../../api/names.ts';
import type { MachineRole, ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import { awsSettings, chooseImage, imagesFor } from './claim.ts';
import { upgradePath } from './upgrade-path.ts';
import { vsphereSettings } from './vsphere.ts';

export interface Blueprint {
  cluster: ProvisionedCluster;
  account: CloudAccount;
}

type Spec = ProvisionedCluster['spec'];
type Template = NonNullable<Spec['harvester']>['master'];

const ROLES = ['master', 'worker'] as const;

/** On Harvester, the first image is the one with Kubernetes in it. */
const bootVolumeOf = (template: Template | undefined): Template['volumes'][number] | undefined =>
  template?.volumes.find(({ volumeType }) => volumeType === 'image');

const namedImages = (spec: Spec, role: MachineRole): string[] =>
  [
    spec.image,
    spec.providerVsphereSpec?.vcenterTemplate,
    bootVolumeOf(spec.harvester?.[role])?.imageName,
  ].flatMap((name) => name || []);

/** Nothing can look inside an image, so each is taken to hold the version that it was first named with. */
export function imageVersionsOf({ metadata, spec }: ProvisionedCluster): Record<string, string> {
  const noted = new Map(
    Object.entries(
      JSON.parse(metadata.annotations?.[annotations.imageVersions] ?? '{}') as Record<
        string,
        string
      >,
    ),
  );
  const names = ROLES.flatMap((role) => namedImages(spec, role));
  return Object.fromEntries(names.map((name) => [name, noted.get(name) ?? spec.version]));
}

/** The image that the spec names for this version, if it does. */
function ownImage(
  { cluster, account }: Blueprint,
  role: MachineRole,
  version: string,
): string | undefined {
  const noted = imageVersionsOf(cluster);
  return namedImages(cluster.spec, role).find((name) => {
    const entries = (account.spec.images ?? []).filter(
      (image) => (image.id ?? image.name) === name,
    );
    return entries.length > 0
      ? entries.some((image) => image.version === version)
      : noted[name] === version;
  });
}

/** What a provider is given for a machine of this version. */
export function atVersion(blueprint: Blueprint, version: string): Blueprint {
  const { cluster, account } = blueprint;
  const { provider, providerVsphereSpec: vsphere, harvester } = cluster.spec;
  const own = ownImage(blueprint, 'master', version);
  const entry: AccountImage[] = own
    ? [{ version, owner: 'self', [provider === 'AWS' ? 'id' : 'name']: own }]
    : [];
  const booting = (template: Template, role: MachineRole): Template => {
    const imageName =
      ownImage(blueprint, role, version) ??
      account.spec.images?.find((image) => image.version === version)?.name;
    const volumes = template.volumes.map((volume) =>
      volume === bootVolumeOf(template) ? { ...volume, imageName } : volume,
    );
    return { ...template, volumes };
  };
  const spec: Spec = {
    ...cluster.spec,
    version,
    // The claim's thumbprint is for the build alone: vCenter's certificate may have been renewed since.
    providerVsphereSpec: vsphere && {
      ...vsphere,
      vcenterTemplate: own,
      vcenterThumbprint: undefined,
    },
    harvester: harvester && {
      ...harvester,
      master: booting(harvester.master, 'master'),
      worker: booting(harvester.worker, 'worker'),
    },
  };
  return {
    cluster: { ...cluster, spec },
    account: {
      ...account,
      spec: { ...account.spec, images: [...entry, ...(account.spec.images ?? [])] },
    },
  };
}

/**
 * All that a machine is replaced for, besides its version. The account's image is not in it, or one
 * edit there would replace the machines of a whole fleet at once.
 */
export function shapeOf({ spec }: ProvisionedCluster, role: MachineRole): unknown {
  const { cpus, memoryMiB, diskGiB } = vsphereSettings(spec);
  const aws = awsSettings(spec);
  const onPlatform = {
    AWS: [aws[role], aws.sshKey],
    vSphere: [cpus, memoryMiB, diskGiB, spec.providerVsphereSpec?.vcenterTemplate],
    Harvester: spec.harvester?.[role],
  };
  return [onPlatform[spec.provider], spec.image];
}

/** The versions on the way to `target`. Stalls if there is no such way, or an image is missing. */
export function pathTo(blueprint: Blueprint, target: string): string[] {
  const { spec, status } = blueprint.cluster;
  const { version = spec.version, controlPlaneVersion = version } = status ?? {};
  const available = imagesFor(spec, blueprint.account).map((image) => image.version);
  const path = upgradePath({ version, controlPlaneVersion, target, available });
  for (const step of path) {
    const { cluster, account } = atVersion(blueprint, step);
    chooseImage(cluster.spec, account);
  }
  return path;
}
