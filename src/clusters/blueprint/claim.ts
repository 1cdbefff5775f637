import type { AwsNetwork } from '../../api/aws-account.ts';
import type { AccountImage, CloudAccount } from '../../api/cloud-account.ts';
import type { ClaimSpec } from '../../api/cluster-claim.ts';
import { isOpenTo } from '../../api/names.ts';
import type { ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import { Stalled } from '../../common/failures.ts';
import { formatList } from '../../common/text.ts';
import { minorOf } from '../../common/versions.ts';
import { namesServer, VSPHERE_BLOCK, vsphereSettings } from './vsphere.ts';

/** kubeadm has read the same configuration format, or its successor, since this minor. */
const OLDEST_MINOR = 22;

/** The AWS block with its defaults. An empty string means unset, as in the original API. */
export function awsSettings({ providerAwsSpec: aws = {} }: ClaimSpec) {
  return {
    region: aws.region ?? 'ap-northeast-2',
    sshKey: aws.sshKey || undefined,
    master: { type: aws.masterType || 't3.medium', diskSize: aws.masterDiskSize ?? 20 },
    worker: { type: aws.workerType || 't3.medium', diskSize: aws.workerDiskSize ?? 20 },
  };
}

/** The network settings that were fixed when the cluster was approved. */
export const networkOf = (cluster: ProvisionedCluster, account: CloudAccount): AwsNetwork =>
  cluster.spec.awsNetwork ?? account.spec.aws.network;

export function rangesOf(
  cluster: ProvisionedCluster,
  account: CloudAccount,
): { podCIDR: string; serviceCIDR: string } {
  const { podCIDR, serviceCIDR } = cluster.spec.ranges ?? networkOf(cluster, account);
  return { podCIDR, serviceCIDR };
}

/** What the platform calls the place that a cluster is in. Harvester has no word for it. */
export const regionOf = (spec: ProvisionedCluster['spec']): string =>
  ({
    AWS: awsSettings(spec).region,
    vSphere: vsphereSettings(spec).datacenter,
    Harvester: spec.accountName,
  })[spec.provider];

export function chooseAccount(
  spec: ClaimSpec,
  namespace: string,
  accounts: readonly CloudAccount[],
): CloudAccount {
  const { provider, accountName } = spec;
  const vcenter = provider === 'vSphere' ? spec.providerVsphereSpec?.vcenterIp : undefined;
  const open = accounts.filter(
    (account) =>
      account.spec.provider === provider && isOpenTo(namespace, account.spec.allowedNamespaces),
  );
  const fitting = open.filter(
    (account) => !vcenter || namesServer(vcenter, account.spec.vsphere?.server ?? ''),
  );
  const names = formatList(fitting.map(({ metadata }) => metadata.name).sort());
  const [chosen, another] = fitting.filter(
    ({ metadata }) => !accountName || metadata.name === accountName,
  );
  if (another) {
    throw new Stalled(
      'AccountAmbiguous',
      `several CloudAccounts fit (${names}); name one in spec.accountName`,
    );
  }
  if (chosen) return chosen;
  const servers = open.flatMap(({ metadata, spec: { vsphere } }) =>
    vsphere && (!accountName || metadata.name === accountName) ? vsphere.server : [],
  );
  if (vcenter && servers.length > 0) {
    throw new Stalled(
      'AccountNotFound',
      `no CloudAccount that this claim may use names the vCenter ${JSON.stringify(vcenter)}; set ${VSPHERE_BLOCK}.vcenterIp to ${formatList(servers)}, or leave it out`,
    );
  }
  const wanted = accountName ? `CloudAccount ${accountName}` : 'CloudAccount';
  const instead = names ? `set spec.accountName to one of ${names}, or ask` : 'ask';
  throw new Stalled(
    'AccountNotFound',
    `there is no ${wanted} for ${provider} that is open to namespace ${namespace}; ${instead} an administrator to add the namespace to an account's spec.allowedNamespaces`,
  );
}

export function checkVersion({ version }: ClaimSpec): void {
  if (minorOf(version) >= OLDEST_MINOR) return;
  throw new Stalled(
    'VersionNotSupported',
    `Kubernetes ${version} is too old to build; set spec.version to v1.${OLDEST_MINOR} or later`,
  );
}

const imageRegionOf = (spec: ClaimSpec): string | undefined =>
  spec.provider === 'AWS' ? awsSettings(spec).region : undefined;

export function imagesFor(spec: ClaimSpec, account: CloudAccount): AccountImage[] {
  const region = imageRegionOf(spec);
  return (account.spec.images ?? []).filter(
    (image) => !region || (image.region ?? region) === region,
  );
}

export function chooseImage(spec: ClaimSpec, account: CloudAccount): AccountImage {
  const { version } = spec;
  const { metadata } = account;
  const [region, inRegion] = [imageRegionOf(spec), imagesFor(spec, account)];
  const chosen = inRegion.find((image) => image.version === version);
  if (chosen) return chosen;
  const versions = formatList([...new Set(inRegion.map((image) => image.version))], 10);
  throw new Stalled(
    'ImageNotFound',
    `CloudAccount ${metadata.name} has no image for ${version}${region ? ` in ${region}` : ''}; ${versions && `set the version to one of ${versions}, or `}ask an administrator to add one to its spec.images`,
  );
}

/** Nothing can look inside an image, but the account may know that it holds another version. */
export function checkImageVersion(
  name: string,
  { version }: ClaimSpec,
  { metadata, spec }: CloudAccount,
): void {
  const known = (spec.images ?? [])
    .filter((image) => image.name === name)
    .map((image) => image.version);
  if (known.length === 0 || known.includes(version)) return;
  throw new Stalled(
    'ImageMismatch',
    `CloudAccount ${metadata.name} lists the image ${name} for ${formatList(known)}, not ${version}; change spec.version or the image`,
  );
}
