// On EKS a principal is an IAM user that has no policies. An administrator supplies the user, or Slipway generates it.
import type { IAM } from '@aws-sdk/client-iam';
import { cloudAccounts } from '../../../src/api/cloud-account.ts';
import { annotationOf, liqoLabels, peeringMarks } from '../../../src/api/liqo-names.ts';
import type { EksSettings } from '../../../src/api/peering-settings.ts';
import { ignoringCodes } from '../../../src/aws/errors.ts';
import { signInToAws } from '../../../src/aws/sign-in.ts';
import { digest } from '../../../src/common/digest.ts';
import { required, Stalled, throwSuperseded } from '../../../src/common/failures.ts';
import { secrets, secretText, type Secret } from '../../../src/kube/builtin.ts';
import { ignoring } from '../../../src/kube/errors.ts';
import type { AwsConfig } from '../../../src/peering/credentials/eks-token.ts';
import {
  iamUserNameOf,
  loginOf,
  type Principal,
} from '../../../src/peering/credentials/principals.ts';
import { suppliedUserOf } from '../../../src/peering/peers/credential-records.ts';
import { readSystemSecret } from '../../../src/runtime/system-secret.ts';
import { cancellation } from '../../runtime/boundary.ts';
import { withLease } from '../../runtime/lease.ts';
import type { PeerContext } from '../common/context.ts';
import { setUserMapping } from './aws-auth.ts';

type KeyPair = Pick<AwsConfig, 'awsAccessKeyID' | 'awsSecretAccessKey'>;

/** Stores a key at once, because AWS shows its secret only when it is created. */
type SaveKey = (key: KeyPair & Pick<AwsConfig, 'awsUserArn'>) => Promise<void>;

const ifNoSuchUser = ignoringCodes(/^NoSuchEntity(Exception)?$/);

/** Where generated users are: a CloudAccount and a region. The credential record stores this text. */
const locationOf = (eks: EksSettings): string => `${eks.createUsersWith} ${eks.region}`;

/** The principal's access key. If Slipway manages the user, it creates the user and the key when they are missing. */
export async function ensureAccessKey(
  context: PeerContext,
  eks: EksSettings,
  principal: Principal,
  record: Secret,
  save: SaveKey,
): Promise<AwsConfig> {
  const { hub, member, scope } = context;
  const cluster = { awsRegion: eks.region, awsClusterName: eks.clusterName };
  const provider = `Cluster ${scope.cluster.metadata.name}`;
  const { user, group } = loginOf(principal);
  const supplied = suppliedUserOf(eks, principal);
  if (supplied) {
    const read = async (key: string): Promise<string> =>
      (await readSystemSecret(hub, { name: supplied.secretName, key }, provider)).text.trim();
    const key = {
      awsUserArn: supplied.arn,
      awsAccessKeyID: await read('AWS_ACCESS_KEY_ID'),
      awsSecretAccessKey: await read('AWS_SECRET_ACCESS_KEY'),
    };
    await removeGeneratedUser(context, principal, record);
    await save(key);
    return { ...cluster, ...key };
  }
  if (!eks.createUsersWith) {
    throw new Stalled(
      'NoIamUser',
      `${provider} has no IAM user for ${user}; map an IAM user to that name and to group ${group} and list it in spec.peering.eks.users, or set createUsersWith`,
    );
  }
  const location = locationOf(eks);
  if (annotationOf(record, peeringMarks.iamUser) !== location) {
    await removeGeneratedUser(context, principal, record);
    await member.patch(secrets, record.metadata, {
      metadata: { annotations: { [peeringMarks.iamUser]: location } },
    });
  }
  const key = await withUser(context, principal, location, async (iam, UserName) => {
    const tags = tagsOf(context, principal);
    const awsUserArn =
      (await fetchOwnUserArn(iam, UserName, tags)) ?? (await createUser(iam, UserName, tags));
    // The record is read again under the lease, when nobody else can be creating a key.
    const recorded = keyPairOf((await member.get(secrets, record.metadata)) ?? throwSuperseded());
    const isStillValid = await deleteKeys(iam, UserName, recorded?.awsAccessKeyID);
    const pair = recorded && isStillValid ? recorded : await createKey(iam, UserName);
    await save({ awsUserArn, ...pair });
    await setUserMapping(member, UserName, {
      userarn: awsUserArn,
      username: user,
      groups: [group],
    });
    return { awsUserArn, ...pair };
  });
  return { ...cluster, ...key };
}

function keyPairOf(record: Secret): KeyPair | undefined {
  const awsAccessKeyID = secretText(record, 'awsAccessKeyID');
  const awsSecretAccessKey = secretText(record, 'awsSecretAccessKey');
  return awsAccessKeyID && awsSecretAccessKey ? { awsAccessKeyID, awsSecretAccessKey } : undefined;
}

/** Acts if the record says that Slipway generated a user. It also acts if the record is gone, as when its namespace was deleted first. */
export async function removeGeneratedUser(
  context: PeerContext,
  principal: Principal,
  record: Secret | undefined,
): Promise<void> {
  const { eks } = context.scope.settings;
  const location = record
    ? annotationOf(record, peeringMarks.iamUser)
    : eks?.createUsersWith && locationOf(eks);
  if (!location) return;
  await withUser(context, principal, location, async (iam, UserName) => {
    await setUserMapping(context.member, UserName);
    const arn = await fetchOwnUserArn(iam, UserName, tagsOf(context, principal)).catch(
      unlessForeign,
    );
    if (!arn) return;
    await deleteKeys(iam, UserName);
    await iam.deleteUser({ UserName }).catch(ifNoSuchUser);
  });
  if (!record) return;
  await context.member
    .patch(secrets, record.metadata, {
      metadata: { annotations: { [peeringMarks.iamUser]: null } },
    })
    .catch(ignoring(404));
}

async function withUser<T>(
  { hub, scope }: PeerContext,
  principal: Principal,
  location: string,
  work: (iam: IAM, userName: string) => Promise<T>,
): Promise<T> {
  const [name, region] = location.split(' ');
  if (!name || !region) {
    throw new Error(`annotation ${peeringMarks.iamUser} must name a CloudAccount and a region`);
  }
  const account = await hub.get(cloudAccounts, { name });
  if (account?.spec.provider !== 'AWS') {
    throw new Stalled(
      'AccountNotFound',
      `The IAM users of Cluster ${scope.cluster.metadata.name} need CloudAccount ${name}, on AWS; create it, then run "slipway retry"`,
    );
  }
  const userName = iamUserNameOf(principal, scope.clusterID);
  return withLease(hub, `iam-${digest(userName)}`, cancellation(), async (signal) => {
    const connect = await signInToAws({
      hub,
      account,
      region,
      sessionName: 'slipway-peering',
      endpointOf: () => account.spec.aws.endpoint,
      signal,
    });
    const iam = connect((await import('@aws-sdk/client-iam')).IAM, 'iam');
    return work(iam, userName).finally(() => iam.destroy());
  });
}

const tagsOf = (
  { scope }: PeerContext,
  { consumer, slice }: Principal,
): Record<string, string> => ({
  'liqo.io/local-cluster-id': scope.clusterID,
  'liqo.io/managed-by': 'liqo',
  [liqoLabels.peer]: consumer,
  [liqoLabels.identityType]: slice ? 'ResourceSlice' : 'ControlPlane',
  ...(slice && { [liqoLabels.sliceName]: slice }),
});

const FOREIGN = 'ForeignIamUser';

function unlessForeign(error: unknown): undefined {
  if (error instanceof Stalled && error.reason === FOREIGN) return undefined;
  throw error;
}

/** Undefined if there is no such user. Stalls on someone else's user, because a key for it would carry that user's rights. */
async function fetchOwnUserArn(
  iam: IAM,
  UserName: string,
  tags: Record<string, string>,
): Promise<string | undefined> {
  const { User } = (await iam.getUser({ UserName }).catch(ifNoSuchUser)) ?? {};
  const isOwn = Object.entries(tags).every(([key, value]) =>
    User?.Tags?.some(({ Key, Value }) => Key === key && Value === value),
  );
  if (!User || isOwn) return User?.Arn;
  throw new Stalled(
    FOREIGN,
    `IAM user ${UserName} exists without this peering's tags; delete or rename it, then run "slipway retry"`,
  );
}

async function createUser(
  iam: IAM,
  UserName: string,
  tags: Record<string, string>,
): Promise<string> {
  const { User } = await iam.createUser({
    UserName,
    Tags: Object.entries(tags).map(([Key, Value]) => ({ Key, Value })),
  });
  return required(User?.Arn, `the ARN of IAM user ${UserName}`);
}

async function createKey(iam: IAM, UserName: string): Promise<KeyPair> {
  const { AccessKey: key } = await iam.createAccessKey({ UserName });
  return {
    awsAccessKeyID: required(key?.AccessKeyId, 'the ID of the new access key'),
    awsSecretAccessKey: required(key?.SecretAccessKey, 'the secret of the new access key'),
  };
}

/** Deletes every key except `spared`, and says whether that key exists. The secret of any other key was lost in a crash. */
async function deleteKeys(iam: IAM, UserName: string, spared?: string): Promise<boolean> {
  const { AccessKeyMetadata: keys = [] } = await iam.listAccessKeys({ UserName });
  const others = keys.filter(({ AccessKeyId }) => AccessKeyId !== spared);
  for (const { AccessKeyId } of others) {
    await iam.deleteAccessKey({ UserName, AccessKeyId }).catch(ifNoSuchUser);
  }
  return others.length < keys.length;
}
