import { annotationOf, liqoAnnotations, peeringMarks, type Refusal } from '../../api/liqo-names.ts';
import { identities, renews, type Identity, type Renew } from '../../api/liqo.ts';
import { KEY_TYPES } from '../../api/peering-settings.ts';
import { reportFromConditions } from '../../api/status.ts';
import { digest } from '../../common/digest.ts';
import { keyText, type ObjectKey } from '../../kube/objects.ts';
import type { Lifecycle } from '../../runtime/lifecycle.ts';
import { fetchResourceVersion, secretVersions, type ObjectReader } from '../../runtime/readers.ts';
import { keySecretName } from '../credentials/key-store.ts';
import { controlPlaneIdentityOf, kubeconfigOf } from '../peers/lookups.ts';
import { siteFor } from '../peers/site.ts';

export interface IdentityInputs {
  fault?: Refusal;
  asksForRenewal: boolean;
  hasAnswers: boolean;
  version: string;
}

/** The permanent Renew follows the provider's credential. The other asks for a new one, once. */
export const renewKeysOf = ({
  metadata: { name, namespace },
}: Identity): Record<'permanent' | 'once', Required<ObjectKey>> => ({
  permanent: { namespace, name },
  once: { namespace, name: `renew-${name}`.slice(0, 253) },
});

export async function renewsOf(
  consumer: ObjectReader,
  identity: Identity,
): Promise<Record<'permanent' | 'once', Renew | undefined>> {
  const keys = renewKeysOf(identity);
  const [permanent, once] = await Promise.all(
    [keys.permanent, keys.once].map((key) => consumer.get(renews, key)),
  );
  return { permanent: identity.spec?.type === 'ControlPlane' ? permanent : undefined, once };
}

export const asksForRenewal = (identity: Identity): boolean =>
  ['true', 'True'].includes(annotationOf(identity, liqoAnnotations.renew) ?? '');

export const identityLifecycle: Lifecycle<Identity, IdentityInputs | undefined, never> = {
  kind: identities,
  finalizers: [],
  waitsForDate: ({ status }) =>
    status?.expiresAt !== undefined && reportFromConditions(status.conditions)?.state === 'Ready',

  async readInputs(identity, hub, home) {
    const site = await siteFor(identity, { provider: identity.spec?.clusterID }, hub, home);
    if (!site) return undefined;
    const { namespace } = site.settings;
    const [fault, { permanent, once }, ...keys] = await Promise.all([
      faultOf(identity, home.member),
      renewsOf(home.member, identity),
      ...[undefined, ...KEY_TYPES].map((type) =>
        fetchResourceVersion(home.member, secretVersions, { namespace, name: keySecretName(type) }),
      ),
    ]);
    const answers = [permanent?.status?.authParams, once?.status?.authParams];
    return {
      fault,
      asksForRenewal: asksForRenewal(identity),
      hasAnswers: answers.some(Boolean),
      version: digest([answers, keys, annotationOf(identity, peeringMarks.workloadNamespace)]),
    };
  },

  async findDrift(identity, _lookout, { member }) {
    if (reportFromConditions(identity.status?.conditions)?.state !== 'Ready') return undefined;
    const secret = await kubeconfigOf(member, identity);
    if (
      !secret ||
      annotationOf(secret, peeringMarks.digest) !== digest(secret.data?.kubeconfig ?? '')
    ) {
      return `kubeconfig ${secret?.metadata.resourceVersion}`;
    }
    const lacksRenew =
      identity.spec?.type === 'ControlPlane' && !(await renewsOf(member, identity)).permanent;
    return lacksRenew ? 'no Renew' : undefined;
  },

  toStatus: ({ status }) => ({
    ...status,
  }),
};

async function faultOf(
  { metadata, spec = {} }: Identity,
  consumer: ObjectReader,
): Promise<Refusal | undefined> {
  const { clusterID = '', type, namespace, authParams } = spec;
  const needed = {
    clusterID,
    type,
    namespace: type !== 'ControlPlane' || namespace,
    'authParams.apiServer': authParams?.apiServer,
    'authParams.signedCRT': authParams?.signedCRT ?? authParams?.awsConfig,
  };
  const missing = Object.entries(needed)
    .filter(([, value]) => !value)
    .map(([field]) => `spec.${field}`);
  if (missing.length > 0) {
    return {
      reason: 'Incomplete',
      message: `It lacks ${missing.join(', ')}; generate it from the status of the provider's Tenant`,
    };
  }
  const first =
    type === 'ControlPlane' ? await controlPlaneIdentityOf(consumer, clusterID) : undefined;
  if (!first || first.metadata.uid === metadata.uid) return undefined;
  return {
    reason: 'Duplicate',
    message: `Identity ${keyText(first.metadata)} is already the control plane's for ${clusterID}; delete one of the two`,
  };
}
