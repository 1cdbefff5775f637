// A bucket in the AWS simulator, which accounts on every platform can use for their backups.
import { cloudAccounts } from '../../api/cloud-account.ts';
import { required } from '../../common/failures.ts';
import { secretData, secrets } from '../../kube/builtin.ts';
import type { KubeClient } from '../../kube/client.ts';
import type { SandboxFolder } from '../folder.ts';
import { credentialsOf } from './accounts.ts';
import { awsClientConfig, DUMMY_CREDENTIALS } from './aws.ts';

const BUCKET = 'slipway-backups';

/** Creates the bucket and its Secret, if need be. Returns the `spec.backups` of an account that uses them. */
export async function prepareBackups(folder: SandboxFolder, hub: KubeClient) {
  const endpoint = required(folder.info.aws.endpoint, "the AWS simulator's endpoint");
  const { S3 } = await import('@aws-sdk/client-s3');
  const s3 = new S3({ ...awsClientConfig(endpoint), forcePathStyle: true });
  await s3.createBucket({ Bucket: BUCKET }).finally(() => s3.destroy());
  const metadata = credentialsOf('backups');
  await hub.apply(secrets, { metadata, data: secretData(DUMMY_CREDENTIALS) });
  return { bucket: BUCKET, endpoint, credentialsSecretRef: { name: metadata.name } };
}

export async function turnOnBackups(folder: SandboxFolder, hub: KubeClient): Promise<void> {
  const backups = await prepareBackups(folder, hub);
  for (const name of folder.info.clouds) {
    await hub.patch(cloudAccounts, { name }, { spec: { backups } });
  }
}
