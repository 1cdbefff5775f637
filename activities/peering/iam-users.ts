// On EKS an identity is an IAM user without policies: one that an administrator supplied, or one made here.
import type { IAM } from '@aws-sdk/client-iam';
import { cloudAccounts } from '../../src/api/cloud-account.ts';
import { annotationOf, liqoLabels, peeringMarks } from '../../src/api/liqo-names.ts';
import type { EksSettings } from '../../src/api/peering-settings.ts';
import { digest } from '../../src/common/digest.ts';
import { Stalled, throwSuperseded } from '../../src/common/failures.ts';
import { secrets, secretText, type Secret } from '../../src/kube/builtin.ts';
import { ignoring } from '../../src/kube/errors.ts';
import type { AwsConfig } from '../../src/peering/credentials/eks-token.ts';
import { iamUserNameOf, loginOf, type Holder } from '../../src/peering/credentials/logins.ts';
import { suppliedUserOf } from '../../src/peering/peers/issued.ts';
import { ignoringCodes } from '../../src/runtime/aws/errors.ts';
import { signInToAws } from '../../src/runtime/aws/sign-in.ts';
import { readSystemSecret } from '../../src/runtime/system-secret.ts';
import { cancellation } from '../runtime/boundary.ts';
import { withLease } from '../runtime/lease.ts';
import { setMapping } from './aws-auth.ts';
import type { Venue } from './step.ts';

type AccessKey = Pick<AwsConfig, 'awsAccessKeyID' | 'awsSecretAccessKey' | 'awsUserArn'>;

/** Stores a key. AWS shows its secret only once. */
type Save = (key: AccessKey) => Promise<void>;

const ifNoSuchUser = ignoringCodes(/^NoSuchEntity(Exception)?$/);

/** Where generated users are: a CloudAccount and a region. */
const placeOf = (eks: EksSettings): string => `${eks.createUsersWith} ${eks.region}`;

export async function accessKeyFor(
  venue: Venue,
  eks: EksSettings,
  holder: Holder,
  record: Secret,
  save: Save,
): Promise<AwsConfig> {
  const { hub, member, site } = venue;
  const cluster = { awsRegion: eks.region, awsClusterName: eks.clusterName };
  const whose = `Cluster ${site.cluster.metadata.name}`;
  const supplied = suppliedUserOf(eks, holder);
  if (supplied) {
    const read = async (key: string): Promise<string> =>
      (await readSystemSecret(hub, { name: supplied.secretName, key }, whose)).text.trim();
    const key = {
      awsUserArn: supplied.arn,
      awsAccessKeyID: await read('AWS_ACCESS_KEY_ID'),
      awsSecretAccessKey: await read('AWS_SECRET_ACCESS_KEY'),
    };
    await removeGeneratedUser(venue, holder, record);
    await save(key);
    return { ...cluster, ...key };
  }
  if (!eks.createUsersWith) {
    const { user, group } = loginOf(holder);
    throw new Stalled(
      'NoIamUser',
      `${whose} has no IAM user for ${user}; map one to that name and group ${group} and list it in spec.peering.eks.users, or set createUsersWith`,
    );
  }
  const place = placeOf(eks);
  if (annotationOf(record, peeringMarks.iamUser) !== place) {
    await removeGeneratedUser(venue, holder, record);
    await member.patch(secrets, record.metadata, {
      metadata: { annotations: { [peeringMarks.iamUser]: place } },
    });
  }
  const key = await withUser(venue, holder, place, async (iam, UserName) => {
    const awsUserArn =
      (await ownUser(iam, UserName, tagsOf(venue, holder))) ??
      (await createUser(iam, UserName, tagsOf(venue, holder)));
    // Read again, now that nobody else is making a key.
    const latest = (await member.get(secrets, record.metadata)) ?? throwSuperseded();
    const held = {
      awsAccessKeyID: secretText(latest, 'awsAccessKeyID') ?? '',
      awsSecretAccessKey: secretText(latest, 'awsSecretAccessKey') ?? '',
    };
    const isHeld = await deleteKeys(iam, UserName, held.awsAccessKeyID);
    const made = { awsUserArn, ...(isHeld ? held : await createKey(iam, UserName)) };
    await save(made);
    const { user, group } = loginOf(holder);
    await setMapping(member, UserName, { userarn: awsUserArn, username: user, groups: [group] });
    return made;
  });
  return { ...cluster, ...key };
}

/** If the record says that one was made, or is lost, as it is with its namespace. */
export async function removeGeneratedUser(
  venue: Venue,
  holder: Holder,
  record: Secret | undefined,
): Promise<void> {
  const { eks } = venue.site.settings;
  const place = record
    ? annotationOf(record, peeringMarks.iamUser)
    : eks?.createUsersWith && placeOf(eks);
  if (!place) return;
  await withUser(venue, holder, place, async (iam, UserName) => {
    await setMapping(venue.member, UserName);
    const isOwn = await ownUser(iam, UserName, tagsOf(venue, holder)).catch(unlessForeign);
    if (!isOwn) return;
    await deleteKeys(iam, UserName);
    await iam.deleteUser({ UserName }).catch(ifNoSuchUser);
  });
  if (!record) return;
  await venue.member
    .patch(secrets, record.metadata, {
      metadata: { annotations: { [peeringMarks.iamUser]: null } },
    })
    .catch(ignoring(404));
}

async function withUser<T>(
  { hub, site }: Venue,
  holder: Holder,
  place: string,
  work: (iam: IAM, userName: string) => Promise<T>,
): Promise<T> {
  const [name = '', region = ''] = place.split(' ');
  const account = await hub.get(cloudAccounts, { name });
  if (account?.spec.provider !== 'AWS') {
    throw new Stalled(
      'AccountNotFound',
      `The IAM users of Cluster ${site.cluster.metadata.name} need CloudAccount ${name}, on AWS; create it, then run "slipway retry"`,
    );
  }
  const userName = iamUserNameOf(holder, site.id);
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

const tagsOf = ({ site }: Venue, { consumer, slice }: Holder): Record<string, string> => ({
  'liqo.io/local-cluster-id': site.id,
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

/** Its ARN. A key to someone else's user would carry that user's rights. */
async function ownUser(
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
  return User?.Arn ?? '';
}

async function createKey(iam: IAM, UserName: string): Promise<Omit<AccessKey, 'awsUserArn'>> {
  const { AccessKey: key } = await iam.createAccessKey({ UserName });
  return { awsAccessKeyID: key?.AccessKeyId ?? '', awsSecretAccessKey: key?.SecretAccessKey ?? '' };
}

/** Whether the user has the key that is `spared`. Any other is one whose secret was lost in a crash. */
async function deleteKeys(iam: IAM, UserName: string, spared?: string): Promise<boolean> {
  const { AccessKeyMetadata: keys = [] } = await iam.listAccessKeys({ UserName });
  const others = keys.filter(({ AccessKeyId }) => AccessKeyId !== spared);
  for (const { AccessKeyId } of others) {
    await iam.deleteAccessKey({ UserName, AccessKeyId }).catch(ifNoSuchUser);
  }
  return others.length < keys.length;
}
