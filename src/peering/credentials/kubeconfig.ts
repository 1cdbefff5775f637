// The Secret that an Identity becomes, in both directions.
import type { KeyObject } from 'node:crypto';
import { awsRegion } from '../../api/fields.ts';
import { annotationOf, peeringMarks } from '../../api/liqo-names.ts';
import type { Identity } from '../../api/liqo.ts';
import { Stalled } from '../../common/failures.ts';
import { fromBase64, secretText, type Secret } from '../../kube/builtin.ts';
import { keyText } from '../../kube/objects.ts';
import {
  checkEndpoint,
  parseStoredKubeconfig,
  renderKubeconfig,
} from '../../kube/stored-kubeconfig.ts';
import type { Endpoint } from '../../kube/transport.ts';
import { addressFault, withScheme } from './addresses.ts';
import { eksToken, type AwsConfig } from './eks-token.ts';

const AWS_KEYS: Record<keyof AwsConfig, string> = {
  awsAccessKeyID: 'awsAccessKeyID',
  awsSecretAccessKey: 'awsSecretAccessKey',
  awsRegion: 'awsRegion',
  awsClusterName: 'awsEksClusterID',
  awsUserArn: 'awsIamUserArn',
};
const awsFields = Object.entries(AWS_KEYS) as [keyof AwsConfig, string][];

/** Stands in for the token while an IAM kubeconfig is checked. */
const SIGNED_LATER = { token: 'k8s-aws-v1' };

/** EKS's CA is in base64 twice, and Liqo's own override can end in NUL bytes. */
function caIn(ca: string | undefined): string | undefined {
  const text = fromBase64(ca ?? '');
  const pem = text.includes('-----BEGIN') ? text : fromBase64(text);
  return ca ? pem.replaceAll('\0', '') || text : undefined;
}

function refuseAddress(source: string, endpoint: Pick<Endpoint, 'server' | 'proxyURL'>): void {
  const fault = addressFault(endpoint);
  if (fault) throw new Stalled('InvalidAddress', `in ${source}, ${fault}`);
}

/** `key` is the certificate's. An IAM identity has neither. */
export function kubeconfigTexts(
  identity: Identity,
  key: KeyObject | undefined,
): Record<string, string> {
  const { metadata, spec: { clusterID = '', type, namespace, authParams = {} } = {} } = identity;
  const { apiServer = '', proxyURL, ca, signedCRT = '', awsConfig } = authParams;
  const source = `spec.authParams of Identity ${keyText(metadata)}`;
  const address = { server: withScheme(apiServer), proxyURL: proxyURL || undefined, ca: caIn(ca) };
  refuseAddress(source, address);
  const credentials = key
    ? { cert: fromBase64(signedCRT), key: key.export({ type: 'pkcs8', format: 'pem' }).toString() }
    : {};
  checkEndpoint(source, { ...address, credentials: awsConfig ? SIGNED_LATER : credentials });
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

function awsConfigIn(secret: Secret): AwsConfig | undefined {
  const entries = awsFields.map(([field, name]) => [field, secretText(secret, name)?.trim()]);
  return entries.every(([, text]) => text) ? (Object.fromEntries(entries) as AwsConfig) : undefined;
}

export function endpointIn(secret: Secret): Endpoint {
  const source = `Secret ${keyText(secret.metadata)}`;
  const aws = awsConfigIn(secret);
  const endpoint = parseStoredKubeconfig(
    secretText(secret, 'kubeconfig') ?? '',
    source,
    aws && SIGNED_LATER,
  );
  refuseAddress(source, endpoint);
  if (!aws) return endpoint;
  if (!awsRegion.safeParse(aws.awsRegion).success) {
    throw new Stalled(
      'InvalidCredentials',
      `awsRegion in ${source} must be an AWS region, such as eu-west-1`,
    );
  }
  return { ...endpoint, credentials: async () => ({ token: await eksToken(aws) }) };
}
