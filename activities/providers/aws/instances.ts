import type { _InstanceType, RunInstancesRequest, Subnet } from '@aws-sdk/client-ec2';
import { awsCodeOf, ignoreNotFound, ignoringCodes } from '../../../src/aws/errors.ts';
import { inService, ordinalOf, roleOf } from '../../../src/clusters/maintenance/machines.ts';
import { required, Stalled } from '../../../src/common/failures.ts';
import { fromBase64, toBase64 } from '../../../src/kube/builtin.ts';
import { failingOnShortage } from '../capacity.ts';
import type { Instance, MachineIdentity } from '../contract.ts';
import { eraseBootData, storeBootData, stubUserData } from './boot-data.ts';
import { clientToken, findOrCreate, requireVisible, waitForAws } from './calls.ts';
import { listSubnets } from './lookups.ts';
import {
  isTerminated,
  listOwnInstances,
  recordedIdsOf,
  type OwnInstance,
} from './own-instances.ts';
import { fetchGroupId } from './security-groups.ts';
import type { AwsSession } from './session.ts';
import { machineSettingsOf } from './settings.ts';
import { cloudControllerTag, tagsFor } from './tags.ts';
import { addTarget, drainTarget, removeTarget } from './targets.ts';
import { fetchOfferings } from './zones.ts';

const ROLE_TAG = 'slipway.dev/role';
const STATE_CHANGE_MS = 10 * 60_000;
const NO_CAPACITY = [
  'InsufficientCapacity',
  'InsufficientInstanceCapacity',
  'SpotMaxPriceTooLow',
  'UnfulfillableCapacity',
];
const MAY_WORK_ELSEWHERE = [...NO_CAPACITY, 'InsufficientFreeAddressesInSubnet', 'Unsupported'];

const isShortage = (error: Error): boolean => NO_CAPACITY.includes(awsCodeOf(error));

/** An instance whose machine is unknown is left out, because no step could address it. */
export async function findMachines(aws: AwsSession): Promise<Instance[]> {
  return (await listOwnInstances(aws)).flatMap((found) => {
    const name = found.machineName;
    return name && !isTerminated(found) ? [toInstance(found, name)] : [];
  });
}

export async function ensureMachine(
  aws: AwsSession,
  machine: MachineIdentity,
  image: string,
): Promise<Instance> {
  const { isSpot } = machineSettingsOf(aws.cluster.spec, machine);
  await findOrCreate(
    aws,
    'instance',
    () => listOwnInstances(aws, machine.name),
    () =>
      launch(aws, machine, image).catch(
        failingOnShortage(aws.cluster, machine, { isSpot, isShortage }),
      ),
  );
  const running = await waitForAws(
    aws,
    `machine ${machine.name} to start`,
    () => findRunningInstance(aws, machine),
    STATE_CHANGE_MS,
  );
  if (machine.role === 'master') {
    await addTarget(aws, required(running.InstanceId, "the instance's id"));
  }
  return toInstance(running, machine.name);
}

export async function checkMachine(
  aws: AwsSession,
  machine: MachineIdentity,
): Promise<string | undefined> {
  return (await findRunningInstance(aws, machine))
    ? undefined
    : `AWS does not show machine ${machine.name} as running`;
}

/** Once status records a machine's instance, no other can take its place and be sent its boot data. */
async function findRunningInstance(
  aws: AwsSession,
  { name }: MachineIdentity,
): Promise<OwnInstance | undefined> {
  const recordedId = recordedIdsOf(aws).get(name);
  const found = (await listOwnInstances(aws, name)).find(
    ({ InstanceId }) => !recordedId || InstanceId === recordedId,
  );
  if (!found || found.State?.Name === 'pending') return undefined;
  if (found.State?.Name === 'running') return found;
  const cause = found.StateReason?.Message ? ` (${found.StateReason.Message})` : '';
  throw new Stalled(
    'MachineFailed',
    `machine ${name} (${found.InstanceId}) is ${found.State?.Name}${cause}; "slipway retry" replaces it`,
  );
}

/** Machines take the zones in turn, but a master prefers the zone with the fewest masters. */
function inOrderOfPreference(
  aws: AwsSession,
  machine: MachineIdentity,
  subnets: Subnet[],
): Subnet[] {
  const first = ordinalOf(machine) % subnets.length;
  const others =
    machine.role === 'master' ? inService(aws.cluster.status?.machines ?? [], 'master') : [];
  const mastersIn = ({ AvailabilityZone }: Subnet): number =>
    others.filter(({ zone }) => zone === AvailabilityZone).length;
  return [...subnets.slice(first), ...subnets.slice(0, first)].sort(
    (a, b) => mastersIn(a) - mastersIn(b),
  );
}

/** The subnets that a machine may be launched in, best first. */
async function listSubnetsFor(aws: AwsSession, machine: MachineIdentity): Promise<Subnet[]> {
  const { zone, role, pool } = machine;
  const all = inOrderOfPreference(aws, machine, await listSubnets(aws, 'private'));
  if (!zone) return keepOffering(aws, machine, all);
  const allowed = all.filter(({ AvailabilityZone }) => AvailabilityZone === zone);
  if (allowed.length > 0 || all.length === 0) return allowed;
  const alternative = pool
    ? `give pool ${pool} other zones`
    : `give up the zone by lowering spec.${role}Num and raising it again`;
  throw new Stalled(
    'InvalidNetwork',
    `the cluster no longer has a private subnet in ${zone}, where a ${role} is to be replaced; restore that subnet, or ${alternative}`,
  );
}

/** In a cluster with pools, not every zone offers every type. If none does, EC2 is left to say so. */
async function keepOffering(
  aws: AwsSession,
  machine: MachineIdentity,
  subnets: Subnet[],
): Promise<Subnet[]> {
  if (!aws.cluster.spec.workerPools) return subnets;
  const offers = await fetchOfferings(aws);
  const offering = subnets.filter(({ AvailabilityZone }) => offers(AvailabilityZone, machine));
  return offering.length > 0 ? offering : subnets;
}

/** EC2 refuses a dry run if the account lacks a permission that the launch needs. */
export async function dryRunLaunch(
  aws: AwsSession,
  machine: MachineIdentity,
  image: string,
): Promise<void> {
  const [subnet] = await listSubnetsFor(aws, machine);
  const SubnetId = requireVisible(subnet?.SubnetId, 'a private subnet');
  await aws.ec2
    .runInstances({ ...(await buildLaunchRequest(aws, machine, image)), SubnetId, DryRun: true })
    .catch(ignoringCodes(/^DryRunOperation$/));
}

/** If a zone has no capacity or a subnet no free address, this tries the next subnet that the machine may use. */
async function launch(aws: AwsSession, machine: MachineIdentity, image: string): Promise<void> {
  const request = await buildLaunchRequest(aws, machine, image);
  const subnets = await listSubnetsFor(aws, machine);
  for (let offset = 0; ; offset++) {
    const SubnetId = requireVisible(subnets[offset]?.SubnetId, 'a private subnet');
    try {
      // The token covers the request, so that a corrected account is not refused as a mismatch.
      await aws.ec2.runInstances({
        ...request,
        SubnetId,
        ClientToken: clientToken(aws, machine.name, SubnetId, request),
      });
      return;
    } catch (error) {
      if (!MAY_WORK_ELSEWHERE.includes(awsCodeOf(error)) || offset === subnets.length - 1) {
        throw error;
      }
    }
  }
}

async function buildLaunchRequest(
  aws: AwsSession,
  machine: MachineIdentity,
  ImageId: string,
): Promise<RunInstancesRequest> {
  const { name, role } = machine;
  const { type, diskSize, isSpot } = machineSettingsOf(aws.cluster.spec, machine);
  const { Images } = await aws.ec2.describeImages({ ImageIds: [ImageId] });
  const Tags = tagsFor(aws, name, { Name: name, [ROLE_TAG]: role, ...cloudControllerTag(aws) });
  return {
    ImageId,
    InstanceType: type as _InstanceType,
    MinCount: 1,
    MaxCount: 1,
    KeyName: aws.settings.sshKey,
    IamInstanceProfile: { Name: aws.account.spec.aws.instanceProfiles[role] },
    SecurityGroupIds: [
      await fetchGroupId(aws, 'nodes'),
      ...(role === 'master' ? [await fetchGroupId(aws, 'masters')] : []),
    ],
    BlockDeviceMappings: [
      {
        DeviceName: requireVisible(Images?.[0]?.RootDeviceName, `image ${ImageId}`),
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
      ...(isSpot ? [{ ResourceType: 'spot-instances-request' as const, Tags }] : []),
    ],
    // A request that outlived its instance would launch another, which no machine accounts for.
    ...(isSpot && {
      InstanceMarketOptions: {
        MarketType: 'spot',
        SpotOptions: { SpotInstanceType: 'one-time', InstanceInterruptionBehavior: 'terminate' },
      },
    }),
  };
}

export async function sendBootData(
  aws: AwsSession,
  machine: MachineIdentity,
  cloudConfig: string,
): Promise<void> {
  const found = await findRunningInstance(aws, machine);
  const { InstanceId, OwnerId, IamInstanceProfile } = requireVisible(
    found,
    `machine ${machine.name}`,
  );
  const partition = IamInstanceProfile?.Arn?.split(':')[1] ?? 'aws';
  await storeBootData(
    aws,
    machine,
    `arn:${partition}:ec2:${aws.settings.region}:${OwnerId}:instance/${InstanceId}`,
    cloudConfig,
  );
}

const listLiveIds = async (aws: AwsSession, name?: string): Promise<string[]> =>
  (await listOwnInstances(aws, name))
    .filter((found) => !isTerminated(found))
    .flatMap(({ InstanceId }) => InstanceId ?? []);

/** EC2 keeps the output of a terminated instance for a short while. */
export async function fetchConsoleOutput(
  aws: AwsSession,
  machine: MachineIdentity,
): Promise<string | undefined> {
  const InstanceId = (await listOwnInstances(aws, machine.name))[0]?.InstanceId;
  if (!InstanceId) return undefined;
  // Only Nitro instances have the latest output. The others have what they wrote soon after they started.
  const latest = await aws.ec2
    .getConsoleOutput({ InstanceId, Latest: true })
    .catch(ignoringCodes(/^(UnsupportedOperation|IncorrectInstanceState)$/));
  const output = latest?.Output || (await aws.ec2.getConsoleOutput({ InstanceId })).Output;
  return output && fromBase64(output);
}

export async function leaveBalancer(aws: AwsSession, master: MachineIdentity): Promise<void> {
  for (const id of await listLiveIds(aws, master.name)) await drainTarget(aws, id);
}

/** AWS refuses to register an instance that is not running. */
export async function rejoinBalancer(aws: AwsSession, master: MachineIdentity): Promise<void> {
  for (const { InstanceId, State } of await listOwnInstances(aws, master.name)) {
    if (InstanceId && State?.Name === 'running') await addTarget(aws, InstanceId);
  }
}

export async function removeMachine(aws: AwsSession, machine: MachineIdentity): Promise<void> {
  for (const id of await listLiveIds(aws, machine.name)) {
    if (machine.role === 'master') await removeTarget(aws, id);
    await aws.ec2.terminateInstances({ InstanceIds: [id] }).catch(ignoreNotFound);
  }
  await waitForAws(
    aws,
    `machine ${machine.name} to terminate`,
    async () => (await listLiveIds(aws, machine.name)).length === 0,
    STATE_CHANGE_MS,
  );
  await eraseBootData(aws, machine);
}

/** Also terminates the cluster's instances that have lost the tag with their name. */
export async function removeAllMachines(aws: AwsSession): Promise<void> {
  for (const machine of await findMachines(aws)) await removeMachine(aws, machine);
  const unnamed = await listLiveIds(aws);
  if (unnamed.length === 0) return;
  await aws.ec2.terminateInstances({ InstanceIds: unnamed }).catch(ignoreNotFound);
  await waitForAws(
    aws,
    `instances ${unnamed.join(', ')} to terminate`,
    async () => (await listLiveIds(aws)).length === 0,
    STATE_CHANGE_MS,
  );
}

function toInstance(found: OwnInstance, name: string): Instance {
  const { InstanceId, Placement, PrivateDnsName, PrivateIpAddress } = found;
  const zone = required(Placement?.AvailabilityZone, `the zone of instance ${InstanceId}`);
  return {
    name,
    role: roleOf(name),
    providerID: `aws:///${zone}/${InstanceId}`,
    // The cloud controller looks nodes up by their private DNS name.
    nodeName: PrivateDnsName || name,
    address: PrivateIpAddress,
    zone,
  };
}
