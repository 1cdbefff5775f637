// Backups of a built cluster's etcd: an account's settings for them, and a cluster's status of them.
import { z } from 'zod';
import * as fields from './fields.ts';
import { matching, withRules } from './rules.ts';

/** The type of the condition that says whether a ProvisionedCluster has a recent backup. */
export const BACKED_UP = 'BackedUp';

/** Every snapshot that is kept is listed in status, so this also bounds the size of that status. */
export const MAX_RETENTION = 100;

export const DEFAULT_BACKUP_PREFIX = 'slipway';

/** The time in UTC and a random suffix, such as `20260131-140500-9f3c`. */
export const SNAPSHOT_ID = /^[0-9]{8}-[0-9]{6}-[0-9a-f]{4}$/;

const SAFE_ENDPOINT = /^(https:.*|http:\/\/(localhost|127(\.[0-9]+){3}|\[::1\])(:[0-9]+)?(\/.*)?)$/;

/** Whether requests to this URL are encrypted, or do not leave the machine. */
export const isSafeEndpoint = (url: string): boolean => SAFE_ENDPOINT.test(url);

const bucketName = matching(
  /^[a-z0-9][-a-z0-9.]+[a-z0-9]$/,
  63,
  'must be the name of a bucket, without s3:// or a path: 3 to 63 lower-case letters, digits, "-" and "."',
);

export const backupSettings = withRules(
  z.strictObject({
    bucket: bucketName.describe('The name of the bucket, which must exist.'),
    prefix: matching(
      /^[A-Za-z0-9][-A-Za-z0-9_.]*(\/[A-Za-z0-9][-A-Za-z0-9_.]*)*$/,
      200,
      'must be a path with no slash at either end, such as slipway/production',
    )
      .default(DEFAULT_BACKUP_PREFIX)
      .describe(
        "A cluster's snapshots are stored under `<prefix>/<account name>/<cluster id>/`. Hubs that share a bucket need different prefixes.",
      ),
    schedule: matching(
      /^[1-9][0-9]{0,3}[smhd]$/,
      5,
      'must be an interval in seconds, minutes, hours or days, such as 30m, 6h or 1d',
    )
      .default('6h')
      .describe(
        'How often each cluster is backed up: a whole number followed by `s`, `m`, `h` or `d`. Slipway spreads the clusters over the interval.',
      ),
    retention: z
      .int()
      .min(1)
      .max(MAX_RETENTION)
      .default(28)
      .describe('How many good snapshots of each cluster are kept.'),
    endpoint: matching(
      /^https?:\/\/[^\s@?#/]+(\/[^\s?#]*)?$/,
      2048,
      'must be a URL without a password or a query, such as https://s3.example.com',
    )
      .optional()
      .describe(
        "The URL of the S3-compatible store. The workers and the clusters' masters must be able to reach it. Defaults to Amazon S3.",
      ),
    region: matching(/^[A-Za-z0-9]([-A-Za-z0-9]*[A-Za-z0-9])?$/, 63, 'must be the name of a region')
      .default('us-east-1')
      .describe('The region of the bucket.'),
    pathStyle: z
      .boolean()
      .optional()
      .describe(
        "Puts the bucket's name into the path of a URL, and not into its host name. Defaults to true if there is an endpoint.",
      ),
    credentialsSecretRef: z
      .strictObject({ name: fields.systemSecretName })
      .optional()
      .describe(
        "The Secret with the store's credentials, under the keys `AWS_ACCESS_KEY_ID`, `AWS_SECRET_ACCESS_KEY` and optionally `AWS_SESSION_TOKEN`. An account on AWS may leave it out, and then uses its own credentials.",
      ),
    caBundle: fields.caBundle
      .optional()
      .describe("PEM certificates of the authorities to trust, in place of the system's."),
    insecureAllowHTTP: z
      .boolean()
      .optional()
      .describe(
        'Allows plain HTTP to a host other than loopback. Snapshots stay encrypted, but anyone on the path can then copy them, or make a lost backup look stored.',
      ),
  }),
  {
    cel: `!has(self.endpoint) || self.?insecureAllowHTTP.orValue(false) || self.endpoint.matches(r'${SAFE_ENDPOINT.source}')`,
    holds: ({ endpoint, insecureAllowHTTP = false }) =>
      !endpoint || insecureAllowHTTP || isSafeEndpoint(endpoint),
    message: 'the endpoint uses plain HTTP; use https, or set insecureAllowHTTP',
  },
);

export const snapshotCause = z
  .enum(['Schedule', 'Request', 'Upgrade'])
  .describe('Why the snapshot was taken.');

const snapshotSummary = z.strictObject({
  id: z.string().describe('The id of the snapshot.'),
  time: fields.time.describe('When the snapshot was taken.'),
  version: z.string().describe("The control plane's Kubernetes version at that time."),
  size: z.int().describe('The size of the stored object, in bytes.'),
  cause: snapshotCause,
});

export const backupsStatus = z.strictObject({
  location: z.string().optional().describe("Where the cluster's snapshots are, as an `s3://` URL."),
  latest: snapshotSummary.optional().describe('The newest good snapshot.'),
  snapshots: z
    .array(snapshotSummary)
    .optional()
    .describe('The good snapshots in the bucket, newest first.'),
  unusable: z
    .int()
    .optional()
    .describe(
      'The number of other snapshots there. They are damaged, belong to another cluster, or need a backup key that the hub lacks.',
    ),
  listedAt: fields.time.optional().describe('When `snapshots` was last read from the bucket.'),
  nextAt: fields.time.optional().describe('When Slipway next takes a backup, or tries again.'),
  lastError: z
    .strictObject({ reason: z.string(), message: z.string(), time: fields.time })
    .optional()
    .describe('The `reason` and `message` with which the last attempt failed, and its `time`.'),
  failures: z.int().optional().describe('The number of attempts in a row that have failed.'),
  request: z
    .strictObject({
      digest: z.string(),
      snapshot: z.string().optional(),
      error: z.string().optional(),
    })
    .optional()
    .describe(
      'The last request for a backup that Slipway has answered: a `digest` of the annotation `slipway.dev/backup`, and the id of the `snapshot` or else the `error`.',
    ),
  observedSettings: z
    .string()
    .optional()
    .describe("A digest of the account's `spec.backups`, as Slipway last saw it."),
  since: fields.time
    .optional()
    .describe('When those settings took effect. No backup is expected from before this time.'),
});

export type BackupSettings = z.output<typeof backupSettings>;
export type BackupsStatus = z.output<typeof backupsStatus>;
export type SnapshotSummary = z.output<typeof snapshotSummary>;
export type SnapshotCause = z.output<typeof snapshotCause>;
