// Writes an Identity as a kubeconfig Secret, and reads such a Secret back.
import type { KeyObject } from 'node:crypto';
import { awsRegion } from '../../api/fields.ts';
import { annotationOf, peeringMarks } from '../../api/liqo-names.ts';
import type { Identity } from '../../api/liqo.ts';
import { required, Stalled } from '../../common/failures.ts';
import { fromBase64, secretText, type Secret } from '../../kube/builtin.ts';
import { keyText } from '../../kube/objects.ts';
import {
  checkEndpoint,
  parseStoredKubeconfig,
  renderKubeconfig,
} from '../../kube/stored-kubeconfig.ts';
import type { Endpoint } from '../../kube/transport.ts';
import { whyInvalidAddress, withScheme } from './addresses.ts';
import { signEksToken, type AwsConfig } from './eks-token.ts';

const AWS_KEYS: Record<keyof AwsConfig, string> = {
  awsAccessKeyID: 'awsAccessKeyID',
  awsSecretAccessKey: 'awsSecretAccessKey',
  awsRegion: 'awsRegion',
  awsClusterName: 'awsEksClusterID',
  awsUserArn: 'awsIamUserArn',
};
const awsFields = Object.entries(AWS_KEYS) as [keyof AwsConfig, string][];

/** Takes the place of the token while an IAM kubeconfig is checked. The real token is signed for each call. */
const PLACEHOLDER_TOKEN = { token: 'k8s-aws-v1' };

/** The CA of an EKS cluster is in base64 twice, and a CA that was set in Liqo can end in NUL bytes. */
function decodeCa(ca: string | undefined): string | undefined {
  if (!ca) return undefined;
  const text = fromBase64(ca);
  const pem = text.includes('-----BEGIN') ? text : fromBase64(text);
  return pem.replaceAll('\0', '') || text;
}

function checkAddress(source: string, endpoint: Pick<Endpoint, 'server' | 'proxyURL'>): void {
  const flaw = whyInvalidAddress(endpoint);
  if (flaw) throw new Stalled('InvalidAddress', `in ${source}, ${flaw}`);
}

/** The contents of an Identity's kubeconfig Secret. `key` belongs to the certificate. An IAM identity has neither. */
export function renderKubeconfigSecret(
  identity: Identity,
  key: KeyObject | undefined,
): Record<string, string> {
  const { metadata, spec: { type, namespace, authParams = {} } = {} } = identity;
  const { proxyURL, ca, signedCRT, awsConfig } = authParams;
  const clusterID = required(identity.spec?.clusterID, 'spec.clusterID');
  const source = `spec.authParams of Identity ${keyText(metadata)}`;
  const address = {
    server: withScheme(required(authParams.apiServer, 'spec.authParams.apiServer')),
    proxyURL: proxyURL || undefined,
    ca: decodeCa(ca),
  };
  checkAddress(source, address);
  const credentials =
    key && signedCRT
      ? {
          cert: fromBase64(signedCRT),
          key: key.export({ type: 'pkcs8', format: 'pem' }).toString(),
        }
      : {};
  checkEndpoint(source, { ...address, credentials: awsConfig ? PLACEHOLDER_TOKEN : credentials });
  const context = {
    name: 'default-context',
    user: metadata.name,
    namespace:
      type === 'ControlPlane'
        ? namespace
        : annotationOf(identity, peeringMarks.workloadNamespace) || undefined,
  };
  return {
    kubeconfig: renderKubeconfig(clusterID, { ...address, credentials }, context),
    ...(awsConfig &&
      Object.fromEntries(awsFields.map(([field, name]) => [name, awsConfig[field]]))),
  };
}

function awsConfigOf(secret: Secret): AwsConfig | undefined {
  const entries = awsFields.map(([field, name]) => [field, secretText(secret, name)?.trim()]);
  return entries.every(([, text]) => text) ? (Object.fromEntries(entries) as AwsConfig) : undefined;
}

export function parseKubeconfigSecret(secret: Secret): Endpoint {
  const source = `Secret ${keyText(secret.metadata)}`;
  const aws = awsConfigOf(secret);
  const endpoint = parseStoredKubeconfig(
    secretText(secret, 'kubeconfig') ?? '',
    source,
    aws && PLACEHOLDER_TOKEN,
  );
  checkAddress(source, endpoint);
  if (!aws) return endpoint;
  if (!awsRegion.safeParse(aws.awsRegion).success) {
    throw new Stalled(
      'InvalidCredentials',
      `awsRegion in ${source} must be an AWS region, such as eu-west-1`,
    );
  }
  return { ...endpoint, credentials: async () => ({ token: await signEksToken(aws) }) };
}
