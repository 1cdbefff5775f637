import {
  paginateDescribeInstances,
  type _InstanceType,
  type Instance as Ec2Instance,
  type RunInstancesRequest,
  type Subnet,
} from '@aws-sdk/client-ec2';
import { ordinalOf } from '../../../src/clusters/maintenance/machines.ts';
import { inService } from '../../../src/clusters/maintenance/observed-state.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { toBase64 } from '../../../src/kube/builtin.ts';
import type { Instance, MachineIdentity } from '../contract.ts';
import { addTarget, removeTarget } from './balancer.ts';
import { eraseBootData, storeBootData, stubUserData } from './boot-data.ts';
import { codeOf, ifMissing, tolerating } from './errors.ts';
import { subnetsOf } from './lookups.ts';
import {
  clientToken,
  cloudControllerTag,
  collect,
  ensure,
  given,
  own,
  ownFilter,
  partOf,
  tagOf,
  tags,
  until,
} from './resources.ts';
import { groupId } from './security-groups.ts';
import type { Aws } from './session.ts';

type Found = Ec2Instance & { OwnerId?: string };

const ROLE_TAG = 'slipway.dev/role';
const STATE_CHANGE_MS = 10 * 60_000;

const isTerminated = ({ State }: Found): boolean => State?.Name === 'terminated';

/** Live ones first. Terminated ones stay listed for about an hour. */
async function ownInstances(aws: Aws, name?: string): Promise<Found[]> {
  const pages = paginateDescribeInstances({ client: aws.ec2 }, { Filters: ownFilter(aws, name) });
  const reservations = await collect(pages, (page) => page.Reservations);
  const instances = reservations.flatMap(({ OwnerId, Instances = [] }) =>
    Instances.map((instance) => ({ ...instance, OwnerId })),
  );
  return own(aws, instances, name).sort(
    (a, b) => Number(isTerminated(a)) - Number(isTerminated(b)),
  );
}

export async function findMachines(aws: Aws): Promise<Instance[]> {
  return (await ownInstances(aws)).filter((found) => !isTerminated(found)).map(toInstance);
}

export async function ensureMachine(
  aws: Aws,
  machine: MachineIdentity,
  image: string,
): Promise<Instance> {
  await ensure(
    aws,
    'instance',
    () => ownInstances(aws, machine.name),
    () => launch(aws, machine, image),
  );
  const running = await until(
    aws,
    `machine ${machine.name} to start`,
    () => runningInstance(aws, machine),
    STATE_CHANGE_MS,
  );
  if (machine.role === 'master') {
    await addTarget(aws, given(running.InstanceId, "the instance's id"));
  }
  return toInstance(running);
}

export async function checkMachine(
  aws: Aws,
  machine: MachineIdentity,
): Promise<string | undefined> {
  return (await runningInstance(aws, machine))
    ? undefined
    : `AWS does not show machine ${machine.name} as running`;
}

async function runningInstance(aws: Aws, { name }: MachineIdentity): Promise<Found | undefined> {
  const [found] = await ownInstances(aws, name);
  if (!found || found.State?.Name === 'pending') return undefined;
  if (found.State?.Name === 'running') return found;
  const cause = found.StateReason?.Message ? ` (${found.StateReason.Message})` : '';
  throw new Stalled(
    'MachineFailed',
    `machine ${name} (${found.InstanceId}) is ${found.State?.Name}${cause}; "slipway retry" replaces it`,
  );
}

/** Machines take the zones in turn, but a master goes first to one with the fewest. */
function inOrderOfPreference(aws: Aws, machine: MachineIdentity, subnets: Subnet[]): Subnet[] {
  const turn = ordinalOf(machine) % subnets.length;
  const others =
    machine.role === 'master' ? inService(aws.cluster.status?.machines ?? [], 'master') : [];
  const mastersIn = ({ AvailabilityZone }: Subnet): number =>
    others.filter(({ zone }) => zone === AvailabilityZone).length;
  return [...subnets.slice(turn), ...subnets.slice(0, turn)].sort(
    (a, b) => mastersIn(a) - mastersIn(b),
  );
}

/** The subnets that a machine may be launched in, best first. */
async function subnetsFor(aws: Aws, machine: MachineIdentity): Promise<Subnet[]> {
  const { zone, role } = machine;
  const all = inOrderOfPreference(aws, machine, await subnetsOf(aws, 'private'));
  const allowed = all.filter(({ AvailabilityZone }) => !zone || AvailabilityZone === zone);
  if (allowed.length > 0 || all.length === 0) return allowed;
  throw new Stalled(
    'InvalidNetwork',
    `the cluster no longer has a private subnet in ${zone}, where a ${role} is to be replaced; restore that subnet, or give up the zone by lowering spec.${role}Num and raising it again`,
  );
}

/** A dry run, which EC2 refuses if the account lacks a right that the launch needs. */
export async function rehearseLaunch(
  aws: Aws,
  machine: MachineIdentity,
  image: string,
): Promise<void> {
  const [subnet] = await subnetsFor(aws, machine);
  const SubnetId = given(subnet?.SubnetId, 'a private subnet');
  await aws.ec2
    .runInstances({ ...(await launchRequest(aws, machine, image)), SubnetId, DryRun: true })
    .catch(tolerating(/^DryRunOperation$/));
}

/** A machine with no zone of its own moves on to the next when one has no capacity. */
async function launch(aws: Aws, machine: MachineIdentity, image: string): Promise<void> {
  const request = await launchRequest(aws, machine, image);
  const subnets = await subnetsFor(aws, machine);
  for (let offset = 0; ; offset++) {
    const SubnetId = given(subnets[offset]?.SubnetId, 'a private subnet');
    try {
      // The token covers the request, so that a corrected account is not refused as a mismatch.
      await aws.ec2.runInstances({
        ...request,
        SubnetId,
        ClientToken: clientToken(aws, machine.name, SubnetId, request),
      });
      return;
    } catch (error) {
      const isZoneAtFault = ['InsufficientInstanceCapacity', 'Unsupported'].includes(codeOf(error));
      if (!isZoneAtFault || offset === subnets.length - 1) throw error;
    }
  }
}

async function launchRequest(
  aws: Aws,
  machine: MachineIdentity,
  ImageId: string,
): Promise<RunInstancesRequest> {
  const { name, role } = machine;
  const { type, diskSize } = aws.settings[role];
  const { Images } = await aws.ec2.describeImages({ ImageIds: [ImageId] });
  const Tags = tags(aws, name, { Name: name, [ROLE_TAG]: role, ...cloudControllerTag(aws) });
  return {
    ImageId,
    InstanceType: type as _InstanceType,
    MinCount: 1,
    MaxCount: 1,
    KeyName: aws.settings.sshKey,
    IamInstanceProfile: { Name: aws.account.spec.aws.instanceProfiles[role] },
    SecurityGroupIds: [
      await groupId(aws, 'nodes'),
      ...(role === 'master' ? [await groupId(aws, 'masters')] : []),
    ],
    BlockDeviceMappings: [
      {
        DeviceName: given(Images?.[0]?.RootDeviceName, `image ${ImageId}`),
        Ebs: {
          VolumeSize: diskSize,
          VolumeType: 'gp3',
          Encrypted: true,
          DeleteOnTermination: true,
        },
      },
    ],
    // One hop keeps pods away from the instance's credentials, unless they share the host's network.
    MetadataOptions: { HttpTokens: 'required', HttpPutResponseHopLimit: 1 },
    UserData: toBase64(stubUserData(aws, machine)),
    TagSpecifications: [
      { ResourceType: 'instance', Tags },
      { ResourceType: 'volume', Tags },
    ],
  };
}

export async function sendBootData(
  aws: Aws,
  machine: MachineIdentity,
  cloudConfig: string,
): Promise<void> {
  const found = await runningInstance(aws, machine);
  const { InstanceId, OwnerId, IamInstanceProfile } = given(found, `machine ${machine.name}`);
  const partition = IamInstanceProfile?.Arn?.split(':')[1] ?? 'aws';
  await storeBootData(
    aws,
    machine,
    `arn:${partition}:ec2:${aws.settings.region}:${OwnerId}:instance/${InstanceId}`,
    cloudConfig,
  );
}

export async function removeMachine(aws: Aws, machine: MachineIdentity): Promise<void> {
  const live = async (): Promise<string[]> =>
    (await ownInstances(aws, machine.name))
      .filter((found) => !isTerminated(found))
      .flatMap(({ InstanceId }) => InstanceId ?? []);
  for (const id of await live()) {
    if (machine.role === 'master') await removeTarget(aws, id);
    await aws.ec2.terminateInstances({ InstanceIds: [id] }).catch(ifMissing);
  }
  await until(
    aws,
    `machine ${machine.name} to terminate`,
    async () => (await live()).length === 0,
    STATE_CHANGE_MS,
  );
  await eraseBootData(aws, machine);
}

function toInstance(found: Found): Instance {
  const { InstanceId, Placement, PrivateDnsName = '', PrivateIpAddress = '' } = found;
  const zone = Placement?.AvailabilityZone ?? '';
  return {
    name: partOf(found),
    role: tagOf(found, ROLE_TAG) === 'master' ? 'master' : 'worker',
    providerID: `aws:///${zone}/${InstanceId}`,
    // The cloud controller looks nodes up by this name.
    nodeName: PrivateDnsName || partOf(found),
    address: PrivateIpAddress,
    zone,
  };
}
