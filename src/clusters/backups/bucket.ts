// The calls to an S3-compatible bucket that backups need.
import { Agent } from 'node:https';
import { Readable } from 'node:stream';
import type { S3 } from '@aws-sdk/client-s3';
import { isSafeEndpoint, type BackupSettings } from '../../api/backups.ts';
import type { CloudAccount } from '../../api/cloud-account.ts';
import { readAccessKey, readAccountCredentials } from '../../aws/sign-in.ts';
import { messageOf, required, Stalled } from '../../common/failures.ts';
import { measured } from '../../common/metrics.ts';
import { truncate } from '../../common/text.ts';
import type { KubeClient } from '../../kube/client.ts';
import type { Chunks } from './streams.ts';

export interface StoredObject {
  key: string;
  size: number;
}

export interface Bucket {
  /** Every object whose key starts with `prefix`. */
  list(prefix: string): AsyncIterable<StoredObject>;
  /** Undefined if there is no such object. */
  read(key: string): Promise<Chunks | undefined>;
  /** The object appears whole or not at all. */
  write(key: string, body: Chunks | string): Promise<void>;
  /** Succeeds if the object is gone already. */
  remove(key: string): Promise<void>;
  /** Drops the parts of uploads that never ended. No listing shows them, but they cost money. */
  abortUploads(prefix: string): Promise<void>;
  /** A URL with which anyone can download the object for that long. */
  presign(key: string, seconds: number): Promise<string>;
  close(): void;
}

export interface BucketAccess {
  hub: KubeClient;
  account: CloudAccount;
  signal: AbortSignal;
}

/** An upload holds about this many parts in memory. S3 takes 10,000 parts, which makes 80 GiB. */
const PARTS_AT_ONCE = 2;
const PART_BYTES = 8 * 2 ** 20;

export async function openBucket(access: BucketAccess, settings: BackupSettings): Promise<Bucket> {
  // Loaded on first use, because workers import this file at their start.
  const [{ GetObjectCommand, paginateListObjectsV2 }, { Upload }, { getSignedUrl }] =
    await Promise.all([
      import('@aws-sdk/client-s3'),
      import('@aws-sdk/lib-storage'),
      import('@aws-sdk/s3-request-presigner'),
    ]);
  const client = await createClient(access, settings);
  const { account, signal } = access;
  const { bucket: Bucket } = settings;
  const options = { abortSignal: signal };
  const call = <T>(operation: string, send: () => Promise<T>): Promise<T> =>
    measured('S3', operation, send).catch((error: unknown) => {
      throw translateError(error, operation, account, settings);
    });

  return {
    async *list(Prefix) {
      const pages = paginateListObjectsV2({ client }, { Bucket, Prefix }, options);
      for (;;) {
        const { done, value } = await call('ListObjects', () => pages.next());
        if (done) return;
        for (const { Key = '', Size = 0 } of value.Contents ?? []) yield { key: Key, size: Size };
      }
    },
    async read(Key) {
      const answer = await call('GetObject', () =>
        client.getObject({ Bucket, Key }, options).catch(ignoreCode('NoSuchKey')),
      );
      return answer && (required(answer.Body, `the body of ${Key}`) as Readable);
    },
    async write(Key, body) {
      const Body = typeof body === 'string' ? body : Readable.from(body, { objectMode: false });
      const upload = new Upload({
        client,
        params: { Bucket, Key, Body },
        partSize: PART_BYTES,
        queueSize: PARTS_AT_ONCE,
      });
      await call('PutObject', () => upload.done());
    },
    async remove(Key) {
      await call('DeleteObject', () =>
        client.deleteObject({ Bucket, Key }, options).catch(ignoreCode('NoSuchKey')),
      );
    },
    async abortUploads(Prefix) {
      const { Uploads = [] } = await call('ListMultipartUploads', () =>
        client.listMultipartUploads({ Bucket, Prefix }, options),
      );
      // Some stores ignore the prefix.
      for (const { Key, UploadId } of Uploads.filter((each) => each.Key?.startsWith(Prefix))) {
        await call('AbortMultipartUpload', () =>
          client
            .abortMultipartUpload({ Bucket, Key, UploadId }, options)
            .catch(ignoreCode('NoSuchUpload')),
        );
      }
    },
    presign: (Key, expiresIn) =>
      call('Presign', () =>
        getSignedUrl(client, new GetObjectCommand({ Bucket, Key }), { expiresIn }),
      ),
    close: () => client.destroy(),
  };
}

async function createClient({ hub, account }: BucketAccess, settings: BackupSettings): Promise<S3> {
  const { S3: Client } = await import('@aws-sdk/client-s3');
  const { region, credentialsSecretRef, caBundle, insecureAllowHTTP } = settings;
  const accountEndpoint = account.spec.provider === 'AWS' ? account.spec.aws.endpoint : undefined;
  const endpoint = settings.endpoint ?? accountEndpoint;
  if (endpoint && !isSafeEndpoint(endpoint) && !insecureAllowHTTP) {
    throw new Stalled(
      'InsecureEndpoint',
      `CloudAccount ${account.metadata.name} would send backups over plain HTTP; set spec.backups.endpoint to an https URL, or set spec.backups.insecureAllowHTTP`,
    );
  }
  return new Client({
    region,
    endpoint,
    forcePathStyle: settings.pathStyle ?? endpoint !== undefined,
    credentials: credentialsSecretRef
      ? await readAccessKey(hub, account, credentialsSecretRef.name)
      : await readAccountCredentials({
          hub,
          account,
          region,
          sessionName: 'slipway-backups',
          endpointOf: () => accountEndpoint,
        }),
    // Many S3-compatible stores refuse the CRC32 checksums that the SDK would add. Every snapshot is read back instead.
    // Amazon S3 demands them in a bucket with Object Lock.
    requestChecksumCalculation: endpoint ? 'WHEN_REQUIRED' : 'WHEN_SUPPORTED',
    responseChecksumValidation: 'WHEN_REQUIRED',
    expectContinueHeader: false,
    requestHandler: {
      httpsAgent: new Agent({ keepAlive: true, ca: caBundle }),
      connectionTimeout: 10_000,
      socketTimeout: 60_000,
    },
  });
}

const ignoreCode =
  (code: string) =>
  (error: unknown): undefined => {
    if (error instanceof Error && error.name === code) return undefined;
    throw error;
  };

/** The errors that no retry can fix: their codes, the reason to report, and what to do. */
const PERMANENT_ERRORS: [codes: RegExp, reason: string, remedy: string][] = [
  [/^NoSuchBucket$/, 'BucketNotFound', 'create the bucket, or correct spec.backups.bucket'],
  [
    /^(InvalidAccessKeyId|SignatureDoesNotMatch|InvalidToken|ExpiredToken|InvalidClientTokenId|CredentialsProviderError)$/,
    'CredentialsRefused',
    'correct the credentials for the bucket',
  ],
  [/^(AccessDenied|AllAccessDisabled)$/, 'NotAuthorized', 'grant that right on the bucket'],
  [
    /^(PermanentRedirect|AuthorizationHeaderMalformed|IllegalLocationConstraintException)$/,
    'WrongRegion',
    "set spec.backups.region to the bucket's region",
  ],
  [
    /^(DEPTH_ZERO_SELF_SIGNED_CERT|SELF_SIGNED_CERT_IN_CHAIN|UNABLE_TO_VERIFY_LEAF_SIGNATURE|UNABLE_TO_GET_ISSUER_CERT_LOCALLY)$/,
    'UntrustedCertificate',
    "put the store's certificate authority into spec.backups.caBundle",
  ],
];

function translateError(
  error: unknown,
  operation: string,
  { metadata }: CloudAccount,
  { bucket }: BackupSettings,
): Error {
  const { name = 'Error', code = name } = error as { name?: string; code?: string };
  const failed = `${operation} failed on bucket ${bucket} of CloudAccount ${metadata.name}`;
  const permanent = PERMANENT_ERRORS.find(([codes]) => codes.test(code));
  if (!permanent) return new Error(`${failed}: ${truncate(messageOf(error) || code, 300)}`);
  // The store's own message is left out, because one about a signature repeats the signed request.
  const [, reason, remedy] = permanent;
  return new Stalled(reason, `${failed} with ${code}; an administrator must ${remedy}`);
}
