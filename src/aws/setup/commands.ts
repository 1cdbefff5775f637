// The shell commands that take an administrator from the two files to a working account.
import { SYSTEM_NAMESPACE } from '../../api/names.ts';
import { shellWord } from '../../common/text.ts';
import { imageNameOf } from './account.ts';
import { iamNamesOf, storageKeyOf, type AwsSetup } from './setup.ts';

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

function storageKeyCommand(setup: AwsSetup): string {
  const { name, key } = storageKeyOf(setup);
  return pipeline(
    ...newAccessKey(iamNamesOf(setup).storage, 'key_id', 'access_key'),
    createSecret(
      'kube-system',
      'aws-secret',
      '--from-env-file=/dev/stdin',
      '--dry-run=client',
      '-o',
      'yaml',
    ),
    createSecret(SYSTEM_NAMESPACE, name, `--from-file=${key}=/dev/stdin`),
  );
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
    ['# 3. Give the storage driver an access key of its own.', storageKeyCommand(setup)],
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
