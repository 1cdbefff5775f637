import type { Image } from '@aws-sdk/client-ec2';
import type { AwsNetwork } from '../../../src/api/aws-account.ts';
import type { MachineGroup } from '../../../src/api/provisioned-cluster.ts';
import { ignoringCodes } from '../../../src/aws/errors.ts';
import { groupsOf } from '../../../src/clusters/pools/groups.ts';
import { overlaps } from '../../../src/common/address-ranges.ts';
import { required, Stalled } from '../../../src/common/failures.ts';
import type { MachineIdentity } from '../contract.ts';
import { checkBootable, findImage } from './images.ts';
import { dryRunLaunch } from './instances.ts';
import { fetchInstanceType, listSubnets } from './lookups.ts';
import { checkProfiles } from './profiles.ts';
import { checkNetworkQuotas, checkVcpuQuotas } from './quotas.ts';
import { checkFirewall } from './security-groups.ts';
import type { AwsSession } from './session.ts';
import { isNew, machineSettingsOf } from './settings.ts';
import { checkPoolZones, chooseZones, fetchOfferings, notOffered } from './zones.ts';

/** Finds the mistakes that would otherwise show only after a VPC and a NAT gateway were paid for. */
export async function preflight(aws: AwsSession): Promise<string> {
  const image = await findImage(aws);
  checkBootable(aws, image);
  for (const group of groupsOf(aws.cluster.spec)) await checkMachineType(aws, group, image);
  await checkKeyPair(aws);
  await checkProfiles(aws);
  await checkNetwork(aws);
  await checkPoolZones(aws);
  await checkVcpuQuotas(aws);
  return required(image.ImageId, "the image's id");
}

/** EC2 reveals a lack of capacity only at a real launch, so that is not checked. */
export async function checkLaunch(
  aws: AwsSession,
  machine: MachineIdentity,
  image: string,
): Promise<void> {
  await checkMachineType(aws, machine, await findImage(aws, image));
  await checkKeyPair(aws);
  await checkProfiles(aws, [machine.role]);
  await checkOffered(aws, machine);
  await dryRunLaunch(aws, machine, image);
}

async function checkOffered(aws: AwsSession, machine: MachineIdentity): Promise<void> {
  if (!machine.zone || (await fetchOfferings(aws))(machine.zone, machine)) return;
  throw notOffered(aws, machine, `zone ${machine.zone} does not offer`);
}

async function checkMachineType(aws: AwsSession, group: MachineGroup, image: Image): Promise<void> {
  const { type, diskSize, typeField, diskField } = machineSettingsOf(aws.cluster.spec, group);
  const { ProcessorInfo, VCpuInfo, MemoryInfo } = await fetchInstanceType(aws, group);
  const architectures: string[] = ProcessorInfo?.SupportedArchitectures ?? [];
  if (image.Architecture && !architectures.includes(image.Architecture)) {
    throw new Stalled(
      'InstanceTypeMismatch',
      `${type} cannot run the ${image.Architecture} image ${image.ImageId}; choose another ${typeField}`,
    );
  }
  if (
    group.role === 'master' &&
    (Number(VCpuInfo?.DefaultVCpus) < 2 || Number(MemoryInfo?.SizeInMiB) < 1700)
  ) {
    throw new Stalled(
      'InstanceTypeMismatch',
      `kubeadm needs 2 CPUs and 1700 MiB for a master, and ${type} has less; choose a larger ${typeField}`,
    );
  }
  const imageSize =
    image.BlockDeviceMappings?.find(({ DeviceName }) => DeviceName === image.RootDeviceName)?.Ebs
      ?.VolumeSize ?? 0;
  if (diskSize < imageSize) {
    throw new Stalled(
      'DiskTooSmall',
      `image ${image.ImageId} does not fit on ${diskSize} GiB; set ${diskField} to ${imageSize} or more`,
    );
  }
}

async function checkKeyPair({ ec2, settings: { sshKey, region } }: AwsSession): Promise<void> {
  if (!sshKey) return;
  const found = await ec2
    .describeKeyPairs({ KeyNames: [sshKey] })
    .catch(ignoringCodes(/^InvalidKeyPair\./));
  if (found) return;
  throw new Stalled(
    'KeyPairNotFound',
    `${region} has no EC2 key pair named ${sshKey}; correct spec.providerAwsSpec.sshKey, or import it and run "slipway retry"`,
  );
}

const invalidNetwork = ({ account }: AwsSession, cause: string): Stalled =>
  new Stalled(
    'InvalidNetwork',
    `${cause}; an administrator must correct spec.aws.network of CloudAccount ${account.metadata.name}`,
  );

async function checkNetwork(aws: AwsSession): Promise<void> {
  const { existingVPC, cidr, podCIDR, serviceCIDR } = aws.network;
  const machineRanges = existingVPC ? await checkExistingVpc(aws, existingVPC) : [cidr];
  const zones = existingVPC ? [] : await chooseZones(aws);
  if (overlaps(podCIDR, serviceCIDR)) {
    throw invalidNetwork(aws, `podCIDR ${podCIDR} overlaps serviceCIDR ${serviceCIDR}`);
  }
  for (const [field, range] of Object.entries({ podCIDR, serviceCIDR })) {
    const clash = machineRanges.find((machines) => overlaps(machines, range));
    if (clash) throw invalidNetwork(aws, `${field} ${range} overlaps the machines' range ${clash}`);
  }
  if (!isNew(aws.cluster)) return;
  await checkFirewall(aws);
  if (!existingVPC) await checkNetworkQuotas(aws, zones.slice(0, aws.network.natGateways));
}

/** Returns the ranges of the subnets that the account lists. */
async function checkExistingVpc(
  aws: AwsSession,
  vpc: NonNullable<AwsNetwork['existingVPC']>,
): Promise<string[]> {
  const privateSubnets = await listSubnets(aws, 'private');
  const publicSubnets = await listSubnets(aws, 'public');
  const subnets = [...privateSubnets, ...publicSubnets];
  for (const id of [...vpc.privateSubnetIDs, ...(vpc.publicSubnetIDs ?? [])]) {
    if (subnets.some(({ SubnetId, VpcId }) => SubnetId === id && VpcId === vpc.id)) continue;
    throw invalidNetwork(aws, `${aws.settings.region} has no subnet ${id} in ${vpc.id}`);
  }
  const balancerSubnets =
    aws.network.balancerScheme === 'internal' ? privateSubnets : publicSubnets;
  for (const { AvailabilityZone: zone, SubnetId } of privateSubnets) {
    const inZone = balancerSubnets.filter(({ AvailabilityZone }) => AvailabilityZone === zone);
    if (inZone.length === 1) continue;
    throw invalidNetwork(
      aws,
      `the balancer needs exactly one subnet in ${zone}, the zone of ${SubnetId}`,
    );
  }
  return subnets.flatMap(({ CidrBlock }) => CidrBlock ?? []);
}
