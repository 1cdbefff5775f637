import { cloudAccounts } from '../api/cloud-account.ts';
import { SYSTEM_NAMESPACE } from '../domain/names.ts';
import { secretData, secrets } from '../kube/builtin.ts';
import type { KubeClient } from '../kube/client.ts';
import type { SandboxFolder } from './folder.ts';
import { Processes } from './processes.ts';

const VERSIONS = ['v1.32.3', 'v1.33.4', 'v1.34.3'];
const IMAGE_OWNER = '123456789012';
const DUMMY_CREDENTIALS = {
  AWS_ACCESS_KEY_ID: 'sandbox',
  AWS_SECRET_ACCESS_KEY: 'sandbox-secret-access-key',
};

const NETWORK_PLUGIN = `apiVersion: apps/v1
kind: DaemonSet
metadata: { name: network-plugin, namespace: kube-system }
spec:
  selector: { matchLabels: { app: network-plugin } }
  template:
    metadata: { labels: { app: network-plugin } }
    spec:
      hostNetwork: true
      tolerations: [{ operator: Exists }]
      containers:
        - name: agent
          image: example.invalid/network-plugin:1
          env: [{ name: POD_CIDR, value: "\${slipway.podCIDR}" }]
`;

/** Keeps any AWS client in a process on `endpoint`, away from the user's files and from metadata. */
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

const imageName = (version: string): string => `slipway-${version}-sandbox`;

/** Starts moto with what an administrator would have prepared: images and instance profiles. */
export async function startAws(folder: SandboxFolder, command: string): Promise<void> {
  const endpoint = folder.info.aws.endpoint ?? '';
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
    await iam.createInstanceProfile({ InstanceProfileName: `slipway-${role}` });
  }
  iam.destroy();
}

export async function createAwsAccount(folder: SandboxFolder, hub: KubeClient): Promise<void> {
  const { aws, proxyURL } = folder.info;
  const credentials = { namespace: SYSTEM_NAMESPACE, name: 'aws-credentials' };
  await hub.apply(secrets, { metadata: credentials, data: secretData(DUMMY_CREDENTIALS) });
  await hub.applyManifest({
    apiVersion: cloudAccounts.apiVersion,
    kind: cloudAccounts.kind,
    metadata: { name: 'aws' },
    spec: {
      provider: 'AWS',
      allowedNamespaces: ['*'],
      credentialsSecretRef: { name: credentials.name },
      apiProxyURL: proxyURL,
      images: VERSIONS.map((version) => ({
        version,
        name: imageName(version),
        owner: IMAGE_OWNER,
      })),
      addons: [{ name: 'network-plugin', manifest: NETWORK_PLUGIN }],
      aws: { endpoint: aws.endpoint },
    },
  });
}
