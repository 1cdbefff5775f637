import {
  paginateDescribeInstanceTypeOfferings,
  type _InstanceType,
  type Image,
} from '@aws-sdk/client-ec2';
import type { AwsNetwork } from '../../../src/api/aws-account.ts';
import { ignoringCodes } from '../../../src/aws/errors.ts';
import { chooseImage } from '../../../src/clusters/blueprint/images.ts';
import { overlaps } from '../../../src/common/address-ranges.ts';
import { required, Stalled } from '../../../src/common/failures.ts';
import type { MachineIdentity } from '../contract.ts';
import { collectPages, toFilters } from './calls.ts';
import { dryRunLaunch } from './instances.ts';
import { listSubnets } from './lookups.ts';
import type { AwsSession } from './session.ts';

const ROLES = ['master', 'worker'] as const;

/** Finds the mistakes that would otherwise show only after a VPC and a NAT gateway were paid for. */
export async function preflight(aws: AwsSession): Promise<string> {
  const image = await findImage(aws);
  for (const role of ROLES) await checkMachineType(aws, role, image);
  await checkKeyPair(aws);
  await checkNetwork(aws);
  return required(image.ImageId, "the image's id");
}

/** EC2 reveals capacity and quotas only at a real launch, so they are not checked. */
export async function checkLaunch(
  aws: AwsSession,
  machine: MachineIdentity,
  image: string,
): Promise<void> {
  await checkMachineType(aws, machine.role, await findImage(aws, image));
  await checkKeyPair(aws);
  await checkOffered(aws, machine);
  await dryRunLaunch(aws, machine, image);
}

async function checkOffered(
  { ec2, settings }: AwsSession,
  { role, zone }: MachineIdentity,
): Promise<void> {
  if (!zone) return;
  const { type } = settings[role];
  const query = {
    LocationType: 'availability-zone' as const,
    Filters: toFilters({ 'instance-type': type, location: zone }),
  };
  const offers = await collectPages(
    paginateDescribeInstanceTypeOfferings({ client: ec2 }, query),
    (page) => page.InstanceTypeOfferings,
  );
  if (offers.length > 0) return;
  throw new Stalled(
    'InstanceTypeNotFound',
    `zone ${zone} does not offer ${type}; choose another spec.providerAwsSpec.${role}Type`,
  );
}

/** A name with `*` gives the newest match, unless `earlier` is still among the matches. */
export async function findImage(
  { ec2, cluster, account, settings }: AwsSession,
  earlier?: string,
): Promise<Image> {
  const { id, name, owner } = chooseImage(account, cluster.spec.version, settings.region);
  const query = id
    ? { ImageIds: [id] }
    : { Owners: [owner], Filters: toFilters({ name: required(name, "the image's name") }) };
  const found = await ec2.describeImages(query).catch(ignoringCodes(/^InvalidAMIID\./));
  const matches = (found?.Images ?? [])
    .filter(({ State }) => State === 'available')
    .toSorted(newestFirst);
  const chosen = matches.find(({ ImageId }) => ImageId === earlier) ?? matches[0];
  if (chosen) return chosen;
  throw new Stalled(
    'ImageNotFound',
    `${settings.region} has no available image ${id ?? `named ${name} of owner ${owner}`}; choose another region, or ask an administrator to correct spec.images of CloudAccount ${account.metadata.name}`,
  );
}

/** An image without a date sorts last. */
const newestFirst = (a: Image, b: Image): number =>
  (b.CreationDate ?? '').localeCompare(a.CreationDate ?? '');

async function checkMachineType(
  { ec2, settings }: AwsSession,
  role: (typeof ROLES)[number],
  image: Image,
): Promise<void> {
  const { type, diskSize } = settings[role];
  const described = await ec2
    .describeInstanceTypes({ InstanceTypes: [type as _InstanceType] })
    .catch(ignoringCodes(/^InvalidInstanceType/));
  const { ProcessorInfo, VCpuInfo, MemoryInfo } = described?.InstanceTypes?.[0] ?? {};
  const architectures: string[] | undefined = ProcessorInfo?.SupportedArchitectures;
  const field = `spec.providerAwsSpec.${role}`;
  if (!architectures) {
    throw new Stalled(
      'InstanceTypeNotFound',
      `${settings.region} has no instance type ${type}; correct ${field}Type`,
    );
  }
  if (image.Architecture && !architectures.includes(image.Architecture)) {
    throw new Stalled(
      'InstanceTypeMismatch',
      `${type} cannot run the ${image.Architecture} image ${image.ImageId}; choose another ${field}Type`,
    );
  }
  if (
    role === 'master' &&
    (Number(VCpuInfo?.DefaultVCpus) < 2 || Number(MemoryInfo?.SizeInMiB) < 1700)
  ) {
    throw new Stalled(
      'InstanceTypeMismatch',
      `kubeadm needs 2 CPUs and 1700 MiB for a master, and ${type} has less; choose a larger ${field}Type`,
    );
  }
  const imageSize =
    image.BlockDeviceMappings?.find(({ DeviceName }) => DeviceName === image.RootDeviceName)?.Ebs
      ?.VolumeSize ?? 0;
  if (diskSize < imageSize) {
    throw new Stalled(
      'DiskTooSmall',
      `image ${image.ImageId} does not fit on ${diskSize} GiB; set ${field}DiskSize to ${imageSize} or more`,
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
  let machineRanges = [cidr];
  if (existingVPC) machineRanges = await checkExistingVpc(aws, existingVPC);
  else await chooseZones(aws);
  if (overlaps(podCIDR, serviceCIDR)) {
    throw invalidNetwork(aws, `podCIDR ${podCIDR} overlaps serviceCIDR ${serviceCIDR}`);
  }
  for (const [field, range] of Object.entries({ podCIDR, serviceCIDR })) {
    const clash = machineRanges.find((machines) => overlaps(machines, range));
    if (clash) throw invalidNetwork(aws, `${field} ${range} overlaps the machines' range ${clash}`);
  }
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

/** The zones of the region that offer both machine types, in order of name. */
export async function chooseZones({
  ec2,
  settings: { master, worker, region },
}: AwsSession): Promise<string[]> {
  const { AvailabilityZones = [] } = await ec2.describeAvailabilityZones({
    Filters: toFilters({ state: 'available' }),
  });
  const types = [...new Set([master.type, worker.type])];
  const query = {
    LocationType: 'availability-zone' as const,
    Filters: toFilters({ 'instance-type': types }),
  };
  const offers = await collectPages(
    paginateDescribeInstanceTypeOfferings({ client: ec2 }, query),
    (page) => page.InstanceTypeOfferings,
  );
  const zones = AvailabilityZones.filter(({ ZoneType }) => ZoneType === 'availability-zone')
    .flatMap(({ ZoneName }) => ZoneName ?? [])
    .filter((zone) =>
      types.every((type) =>
        offers.some(({ Location, InstanceType }) => Location === zone && InstanceType === type),
      ),
    );
  if (zones.length > 0) return zones.sort();
  throw new Stalled(
    'InstanceTypeNotFound',
    `no zone of ${region} offers ${types.join(' and ')}; choose other types or another region in spec.providerAwsSpec`,
  );
}
