// Anything that reaches an instance's metadata service can read its user data, and a master's boot
// data holds the cluster's keys. So user data is only a stub that fetches the rest from Secrets Manager.
import { gzipSync } from 'node:zlib';
import { paginateListSecrets } from '@aws-sdk/client-secrets-manager';
import { awsCodeOf, ignoreNotFound, ignoringCodes } from '../../../src/aws/errors.ts';
import { tagKeys } from '../../../src/aws/tag-keys.ts';
import { toCloudConfig } from '../../../src/clusters/kubeadm/user-data.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { APPLY_BOOT_DATA } from '../boot-stub.ts';
import type { MachineIdentity } from '../contract.ts';
import { collectPages } from './calls.ts';
import type { AwsSession } from './session.ts';
import { tagsFor } from './tags.ts';

const MAX_SECRET_BYTES = 65_536;
const LOCATION_FILE = '/run/slipway/boot-data.json';
const FETCH_FILE = '/run/slipway/fetch.py';

const FETCH_SCRIPT = `import base64, gzip, json, os, subprocess, sys, time, yaml

with open(sys.argv[1]) as location:
    options = [f"--{name}={value}" for name, value in json.load(location).items()]
command = ["aws", "secretsmanager", "get-secret-value", "--query=SecretBinary", "--output=text", *options]

while (answer := subprocess.run(command, stdout=subprocess.PIPE)).returncode != 0:
    time.sleep(5)

config = yaml.safe_load(gzip.decompress(base64.b64decode(answer.stdout)))
${APPLY_BOOT_DATA}`;

type Named = Pick<MachineIdentity, 'name'>;

const secretNameOf = ({ cluster }: AwsSession, { name }: Named): string =>
  `slipway/${cluster.spec.id}/${name}`;

export function stubUserData(aws: AwsSession, machine: MachineIdentity): string {
  const location = {
    'secret-id': secretNameOf(aws, machine),
    region: aws.settings.region,
    'endpoint-url': aws.endpointOf('secretsmanager'),
  };
  return toCloudConfig({
    write_files: [
      { path: LOCATION_FILE, permissions: '0600', content: `${JSON.stringify(location)}\n` },
      { path: FETCH_FILE, permissions: '0600', content: FETCH_SCRIPT },
    ],
    runcmd: [['python3', FETCH_FILE, LOCATION_FILE]],
  });
}

/** With the instance tag, a policy can limit each instance to reading its own boot data. */
export async function storeBootData(
  aws: AwsSession,
  machine: MachineIdentity,
  instanceArn: string,
  cloudConfig: string,
): Promise<void> {
  const SecretBinary = gzipSync(cloudConfig);
  if (SecretBinary.length > MAX_SECRET_BYTES) {
    throw new Stalled(
      'BootDataTooLarge',
      `the boot data of ${machine.name} is ${SecretBinary.length} bytes compressed, and Secrets Manager takes ${MAX_SECRET_BYTES}; move large spec.machines.files of CloudAccount ${aws.account.metadata.name} into the image`,
    );
  }
  const Name = secretNameOf(aws, machine);
  try {
    await aws.secretsManager.createSecret({
      Name,
      SecretBinary,
      Tags: tagsFor(aws, machine.name, { Name: machine.name, [tagKeys.instance]: instanceArn }),
    });
  } catch (error) {
    if (awsCodeOf(error) !== 'ResourceExistsException') throw error;
    await aws.secretsManager.putSecretValue({ SecretId: Name, SecretBinary });
  }
}

export async function eraseBootData(aws: AwsSession, machine: Named): Promise<void> {
  await aws.secretsManager
    .deleteSecret({ SecretId: secretNameOf(aws, machine), ForceDeleteWithoutRecovery: true })
    .catch(ignoreNotFound);
}

/** Finds the boot data of machines that neither status nor EC2 knows of any more, if the account may list secrets. */
export async function eraseAllBootData(aws: AwsSession): Promise<void> {
  const prefix = secretNameOf(aws, { name: '' });
  const query = { Filters: [{ Key: 'name' as const, Values: [prefix] }] };
  const found = await collectPages(
    paginateListSecrets({ client: aws.secretsManager }, query),
    (page) => page.SecretList,
  ).catch(ignoringCodes(/^AccessDenied/));
  for (const { Name } of found ?? []) {
    if (Name?.startsWith(prefix)) await eraseBootData(aws, { name: Name.slice(prefix.length) });
  }
}
