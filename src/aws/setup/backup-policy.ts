// What Slipway may do in the bucket of an account's backups. No machine gets a right there: a new master
// downloads its snapshot with a URL that Slipway has signed.
import { DEFAULT_BACKUP_PREFIX } from '../../api/backups.ts';
import { actions, allow, type Statement } from './iam.ts';

export const backupStatements = (bucket: string, account: string): Statement[] => [
  // With a condition on the prefix, S3 could answer 403 instead of 404 for a snapshot that is missing.
  allow(
    'ListBackups',
    actions('s3', 'ListBucket', 'ListBucketMultipartUploads'),
    `arn:*:s3:::${bucket}`,
  ),
  allow(
    'KeepBackups',
    actions('s3', 'AbortMultipartUpload', 'DeleteObject', 'GetObject', 'PutObject'),
    `arn:*:s3:::${bucket}/${DEFAULT_BACKUP_PREFIX}/${account}/*`,
  ),
];
