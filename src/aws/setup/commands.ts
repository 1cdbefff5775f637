// The shell commands that take an administrator from the two files to a working account.
import { SYSTEM_NAMESPACE } from '../../api/names.ts';
import { shellWord } from '../../common/text.ts';
import { minorOf, oldestOf } from '../../common/versions.ts';
import { tagKeys } from '../tag-keys.ts';
import { imageNameOf } from './account.ts';
import { addonSecretOf, iamNamesOf, type AwsSetup, type SecretAddon } from './setup.ts';

export interface SetupFiles {
  template: string;
  account: string;
}

const command = (...words: string[]): string => words.map(shellWord).join(' ');

const pipeline = (...commands: string[]): string => commands.join(' |\n  ');

const createSecret = (namespace: string, name: string, ...flags: string[]): string =>
  command('kubectl', '-n', namespace, 'create', 'secret', 'generic', name, ...flags);

/** Prints a new access key as two variables. The key passes through pipes only, and is on no command line. */
const newAccessKey = (user: string, idName: string, secretName: string): string[] => [
  command(
    'aws',
    'iam',
    'create-access-key',
    '--user-name',
    user,
    '--output',
    'text',
    '--query',
    'AccessKey.[AccessKeyId,SecretAccessKey]',
  ),
  command('awk', `{ print "${idName}=" $1; print "${secretName}=" $2 }`),
];

function addonCommands(setup: AwsSetup): string[] {
  // A cloud controller may be older than its cluster, but not newer.
  const oldest = oldestOf(setup.versions) ?? '';
  const store = (addon: SecretAddon): string => {
    const { name, key } = addonSecretOf(setup, addon);
    return createSecret(SYSTEM_NAMESPACE, name, `--from-file=${key}=/dev/stdin`);
  };
  const render = (chart: string, repository: string, values: string[]): string =>
    [
      command('helm', 'template', chart, chart, '--repo', repository),
      command(
        '--namespace',
        'kube-system',
        '--kube-version',
        oldest,
        '--include-crds',
        '--skip-tests',
      ),
      ...values.map((value) => command('--set', value)),
    ].join(' \\\n  ');
  return [
    pipeline(
      render('cilium', 'https://helm.cilium.io', [
        'ipam.operator.clusterPoolIPv4PodCIDRList[0]=${slipway.podCIDR}',
        // The chart makes Hubble's keys while it is rendered, so all clusters would share them.
        'hubble.enabled=false',
      ]),
      store('network-plugin'),
    ),
    pipeline(
      render('aws-cloud-controller-manager', 'https://kubernetes.github.io/cloud-provider-aws', [
        'hostNetworking=true',
        // With the chart's tolerations it waits for the network plugin, which may need the node addresses that it sets.
        'tolerations[0].operator=Exists',
        `image.tag=v1.${minorOf(oldest)}.0`,
        'args[0]=--cloud-provider=aws',
        'args[1]=--cluster-name=${slipway.clusterID}',
        'args[2]=--configure-cloud-routes=false',
      ]),
      store('cloud-controller'),
    ),
    pipeline(
      ...newAccessKey(iamNamesOf(setup).storage, 'key_id', 'access_key'),
      createSecret(
        'kube-system',
        'aws-secret',
        '--from-env-file=/dev/stdin',
        '--dry-run=client',
        '-o',
        'yaml',
      ),
      store('storage-key'),
    ),
    pipeline(
      render('aws-ebs-csi-driver', 'https://kubernetes-sigs.github.io/aws-ebs-csi-driver', [
        'controller.region=${slipway.region}',
        'controller.k8sTagClusterId=${slipway.clusterID}',
        `controller.extraVolumeTags.${tagKeys.cluster.replace('.', '\\.')}=\${slipway.namespace}/\${slipway.clusterName}`,
      ]),
      store('storage-driver'),
    ),
  ];
}

function credentialCommands(setup: AwsSetup): string[] {
  const { slipway } = iamNamesOf(setup);
  if (setup.role) {
    return [
      `# 2. The workers must sign in as ${setup.role.trustedPrincipal}.`,
      `#    If that is in another AWS account, allow it sts:AssumeRole on the role ${slipway}.`,
    ];
  }
  return [
    '# 2. Give Slipway an access key.',
    pipeline(
      ...newAccessKey(slipway, 'AWS_ACCESS_KEY_ID', 'AWS_SECRET_ACCESS_KEY'),
      createSecret(SYSTEM_NAMESPACE, setup.name, '--from-env-file=/dev/stdin'),
    ),
  ];
}

/** Every line that is not a command is a comment, so the text can be pasted into a shell. */
export function commandsFor(setup: AwsSetup, files: SetupFiles): string {
  const steps = [
    [
      '# 1. Create the IAM identities and instance profiles, as an administrator of the AWS account.',
      command(
        'aws',
        'cloudformation',
        'deploy',
        '--stack-name',
        iamNamesOf(setup).slipway,
        '--template-file',
        files.template,
        '--capabilities',
        'CAPABILITY_NAMED_IAM',
      ),
    ],
    credentialCommands(setup),
    ['# 3. Store the add-ons on the hub.', ...addonCommands(setup)],
    [
      '# 4. Create the account, and check it.',
      command('kubectl', 'apply', '-f', files.account),
      'slipway doctor',
    ],
    [
      '# 5. Build these AMIs with image-builder v0.1.49 or later, in each region that clusters will use.',
      ...setup.versions.map((version) => `#    ${imageNameOf(setup, version)}`),
    ],
  ];
  return steps.map((lines) => lines.join('\n')).join('\n\n');
}
