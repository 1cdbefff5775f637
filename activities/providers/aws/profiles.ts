import { IAM } from '@aws-sdk/client-iam';
import type { MachineRole } from '../../../src/api/provisioned-cluster.ts';
import { awsCodeOf } from '../../../src/aws/errors.ts';
import { MACHINE_ROLES } from '../../../src/clusters/maintenance/machines.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { ignoreUnavailable } from './calls.ts';
import type { AwsSession } from './session.ts';

type Access = Pick<AwsSession, 'account' | 'createClient' | 'signal'>;

/** EC2 launches an instance whose profile has no role, but that machine could never fetch its boot data. */
export async function checkProfiles(
  aws: Access,
  roles: readonly MachineRole[] = MACHINE_ROLES,
): Promise<void> {
  const { metadata, spec } = aws.account;
  for (const role of roles) {
    const name = spec.aws.instanceProfiles[role];
    const fault = await findFault(aws, name).catch(ignoreUnavailable(aws));
    if (!fault) continue;
    throw new Stalled(
      'InstanceProfileUnusable',
      `instance profile ${name} ${fault}; an administrator must correct spec.aws.instanceProfiles.${role} of CloudAccount ${metadata.name}, or deploy the template from "slipway account init aws" and run "slipway retry"`,
    );
  }
}

async function findFault({ createClient }: Access, name: string): Promise<string | undefined> {
  const iam = createClient(IAM, 'iam');
  try {
    const { InstanceProfile } = await iam.getInstanceProfile({ InstanceProfileName: name });
    return InstanceProfile?.Roles?.length ? undefined : 'has no role';
  } catch (error) {
    if (awsCodeOf(error).startsWith('NoSuchEntity')) return 'does not exist';
    throw error;
  } finally {
    iam.destroy();
  }
}
