// The sandbox's simulated bucket, behind a front with a private CA that a test can make fail.
import { once } from 'node:events';
import { request as httpRequest } from 'node:http';
import { createServer } from 'node:https';
import { S3 } from '@aws-sdk/client-s3';
import { awsClientConfig } from '../../../src/sandbox/platforms/aws.ts';
import { prepareBackups } from '../../../src/sandbox/platforms/backups.ts';
import { loopbackIdentity } from '../sandbox/gate.ts';
import { folder, hub } from '../sandbox/sandbox.ts';

export async function startBucket() {
  const direct = await prepareBackups(folder, hub);
  const Bucket = direct.bucket;
  const s3 = new S3({
    ...awsClientConfig(direct.endpoint),
    forcePathStyle: true,
    requestChecksumCalculation: 'WHEN_REQUIRED',
  });
  const identity = await loopbackIdentity();
  const { hostname, port } = new URL(direct.endpoint);
  const server = createServer(identity, (request, response) => {
    const { method, url: path, headers } = request;
    bucket.requests.push({ method, path, headers });
    // As many S3-compatible stores do.
    const hasNewChecksum = Object.keys(headers).some((name) => name.includes('-checksum-'));
    const refusal = hasNewChecksum ? 'NotImplemented' : bucket.refuse?.({ method, path });
    if (refusal) {
      const body = `<Error><Code>${refusal}</Code><Message>refused</Message></Error>`;
      request.resume().on('end', () => response.writeHead(403).end(body));
      return;
    }
    const forwarded = httpRequest({ hostname, port, method, path, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    request.pipe(forwarded.on('error', () => response.destroy()));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const bucket = {
    /** An account's `spec.backups`. */
    settings: {
      ...direct,
      endpoint: `https://127.0.0.1:${server.address().port}`,
      caBundle: identity.ca,
    },
    requests: [],
    /** If set, it gives the error code with which to refuse a request, or nothing to pass it on. */
    refuse: undefined,
    async list(Prefix) {
      const { Contents = [] } = await s3.listObjectsV2({ Bucket, Prefix });
      return Contents.map(({ Key }) => Key.slice(Prefix.length));
    },
    async read(Key) {
      const { Body } = await s3.getObject({ Bucket, Key });
      return Buffer.from(await Body.transformToByteArray());
    },
    write: (Key, Body) => s3.putObject({ Bucket, Key, Body }),
    remove: (Key) => s3.deleteObject({ Bucket, Key }),
    startUpload: (Key) => s3.createMultipartUpload({ Bucket, Key }),
    async listUploads(Prefix) {
      const { Uploads = [] } = await s3.listMultipartUploads({ Bucket, Prefix });
      return Uploads.map(({ Key }) => Key);
    },
    close() {
      s3.destroy();
      server.closeAllConnections();
      server.close();
    },
  };
  return bucket;
}
