import { TRUST_EC2 } from '../../aws/setup/template.ts';
import { required } from '../../common/failures.ts';
import type { KubeClient } from '../../kube/client.ts';
import type { SandboxFolder } from '../folder.ts';
import { Processes } from '../processes/processes.ts';
import { createAccount, imageName, VERSIONS } from './accounts.ts';

const IMAGE_OWNER = '123456789012';
export const DUMMY_CREDENTIALS = {
  AWS_ACCESS_KEY_ID: 'sandbox',
  AWS_SECRET_ACCESS_KEY: 'sandbox-secret-access-key',
};

/** Points every AWS client in a process at `endpoint`, and keeps it from the user's AWS files and the metadata service. */
export const awsEnvironment = (endpoint: string): Record<string, string> => ({
  ...DUMMY_CREDENTIALS,
  AWS_ENDPOINT_URL: endpoint,
  AWS_EC2_METADATA_DISABLED: 'true',
  AWS_CONFIG_FILE: '/dev/null',
  AWS_SHARED_CREDENTIALS_FILE: '/dev/null',
});

export const awsClientConfig = (endpoint: string, region = 'us-east-1') => ({
  endpoint,
  region,
  defaultsMode: 'standard' as const,
  credentials: {
    accessKeyId: DUMMY_CREDENTIALS.AWS_ACCESS_KEY_ID,
    secretAccessKey: DUMMY_CREDENTIALS.AWS_SECRET_ACCESS_KEY,
  },
});

/** Starts moto with what an administrator would have prepared: images and instance profiles. */
export async function startAws(folder: SandboxFolder, command: string): Promise<void> {
  const endpoint = required(folder.info.aws.endpoint, "the AWS simulator's endpoint");
  const images = VERSIONS.map((version) => ({
    ami_id: `ami-${version.replaceAll(/\D/g, '').padStart(17, '0')}`,
    name: imageName(version),
    description: `Kubernetes ${version}`,
    owner_id: IMAGE_OWNER,
    public: true,
    architecture: 'x86_64',
    virtualization_type: 'hvm',
    root_device_type: 'ebs',
  }));
  const processes = new Processes(folder);
  await processes.start('aws', {
    command,
    args: ['-H', '127.0.0.1', '-p', new URL(endpoint).port],
    env: {
      ...awsEnvironment(endpoint),
      MOTO_AMIS_PATH: folder.write('state/images.json', JSON.stringify(images)),
      MOTO_ENABLE_AMI_VALIDATION: 'true',
      MOTO_EC2_ENABLE_INSTANCE_TYPE_VALIDATION: 'true',
    },
  });
  const { IAM } = await import('@aws-sdk/client-iam');
  const iam = new IAM({ ...awsClientConfig(endpoint), maxAttempts: 1 });
  await processes.untilReady('aws', () => iam.listInstanceProfiles());
  for (const role of ['master', 'worker']) {
    const [RoleName, InstanceProfileName] = [`slipway-${role}`, `slipway-${role}`];
    await iam.createRole({ RoleName, AssumeRolePolicyDocument: JSON.stringify(TRUST_EC2) });
    await iam.createInstanceProfile({ InstanceProfileName });
    await iam.addRoleToInstanceProfile({ InstanceProfileName, RoleName });
  }
  iam.destroy();
}

export const createAwsAccount = (folder: SandboxFolder, hub: KubeClient): Promise<void> =>
  createAccount(folder, hub, {
    name: 'aws',
    credentials: DUMMY_CREDENTIALS,
    spec: {
      provider: 'AWS',
      images: VERSIONS.map((version) => ({
        version,
        name: imageName(version),
        owner: IMAGE_OWNER,
      })),
      aws: { endpoint: folder.info.aws.endpoint },
    },
  });
