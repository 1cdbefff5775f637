import { Sha256 } from '@smithy/core/checksum';
import { buildQueryString } from '@smithy/core/protocols';
import { SignatureV4 } from '@smithy/signature-v4';
import type { AuthParams } from '../../api/liqo.ts';

export type AwsConfig = NonNullable<AuthParams['awsConfig']>;

/** A presigned GetCallerIdentity call, which EKS forwards to AWS. Signing is cheap, so tokens are not cached. */
export async function signEksToken(config: AwsConfig): Promise<string> {
  const {
    awsRegion: region,
    awsAccessKeyID: accessKeyId,
    awsSecretAccessKey: secretAccessKey,
  } = config;
  const hostname = `sts.${region}.amazonaws.com${region.startsWith('cn-') ? '.cn' : ''}`;
  const signer = new SignatureV4({
    service: 'sts',
    region,
    sha256: Sha256,
    credentials: { accessKeyId, secretAccessKey },
  });
  const { query = {} } = await signer.presign(
    {
      method: 'GET',
      protocol: 'https:',
      hostname,
      path: '/',
      query: { Action: 'GetCallerIdentity', Version: '2011-06-15' },
      headers: { host: hostname, 'x-k8s-aws-id': config.awsClusterName },
    },
    { expiresIn: 60 },
  );
  return `k8s-aws-v1.${Buffer.from(`https://${hostname}/?${buildQueryString(query)}`).toString('base64url')}`;
}
