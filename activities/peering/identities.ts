import type { KeyObject } from 'node:crypto';
import {
  annotationOf,
  labelOf,
  liqoAnnotations,
  liqoLabels,
  liqoNames,
  peeringMarks,
  peerOf,
  replicatedTo,
} from '../../src/api/liqo-names.ts';
import {
  identities,
  renews,
  type AuthParams,
  type Identity,
  type Renew,
} from '../../src/api/liqo.ts';
import { digest } from '../../src/common/digest.ts';
import { Stalled } from '../../src/common/failures.ts';
import { secretData, secrets } from '../../src/kube/builtin.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { keyText, type ObjectKey } from '../../src/kube/objects.ts';
import { dated } from '../../src/peering/credentials/credential-report.ts';
import { newRequest } from '../../src/peering/credentials/csr.ts';
import { findKey } from '../../src/peering/credentials/key-store.ts';
import { kubeconfigTexts } from '../../src/peering/credentials/kubeconfig.ts';
import { loginOf } from '../../src/peering/credentials/logins.ts';
import { validityOf } from '../../src/peering/credentials/validity.ts';
import {
  asksForRenewal,
  identityLifecycle,
  renewKeysOf,
  renewsOf,
} from '../../src/peering/lifecycles/identity.ts';
import { kubeconfigOf } from '../../src/peering/peers/lookups.ts';
import type { Precondition } from '../../temporal/contract.ts';
import type { MemberDependencies } from '../members/dependencies.ts';
import { enter, type Step } from './step.ts';
import { isOwnedBy, ownedBy, put } from './writes.ts';

export const identityActivities = (dependencies: MemberDependencies) => ({
  /** An answer counts if its certificate is newer, or if the answer itself is new and the certificate no older. */
  async adoptRenewal(precondition: Precondition): Promise<void> {
    const { member, object: identity } = await enter(dependencies, identityLifecycle, precondition);
    const { permanent, once } = await renewsOf(member, identity);
    const followed = permanent?.status?.authParams;
    const seen = digest(followed ?? {});
    const isNews = seen !== annotationOf(identity, peeringMarks.renewalSeen);
    const own = identity.spec?.authParams;
    const [authParams] = [...(isNews ? [followed, own] : [own, followed]), once?.status?.authParams]
      .filter((params) => params !== undefined)
      .toSorted((a, b) => signedAt(b) - signedAt(a));
    const metadata = {
      ...identity.metadata,
      annotations: followed && { [peeringMarks.renewalSeen]: seen },
    };
    await put(member, identities, identity, { metadata, spec: { ...identity.spec, authParams } });
    if (once?.status?.authParams && isOwnedBy(identity, once)) {
      await member.delete(renews, once.metadata);
    }
  },

  async writeKubeconfig(
    precondition: Precondition,
  ): Promise<{ secret: string; expiresAt?: number }> {
    const step = await enter(dependencies, identityLifecycle, precondition);
    const { member, object: identity } = step;
    const { clusterID = '', type = '', namespace = '', authParams } = identity.spec ?? {};
    const data = secretData(kubeconfigTexts(identity, await keyOf(step)));
    const key = {
      namespace: precondition.namespace,
      name: liqoNames.kubeconfig(precondition.name),
    };
    const existing = await kubeconfigOf(member, identity);
    if (existing && peerOf(existing) === undefined) {
      throw new Stalled(
        'NameTaken',
        `Secret ${keyText(key)} exists and is not a peer's kubeconfig; delete it and run "slipway retry", or give the Identity another name`,
      );
    }
    const isControlPlane = type === 'ControlPlane';
    await member.apply(secrets, {
      metadata: {
        ...key,
        labels: { [liqoLabels.peer]: clusterID, [liqoLabels.identityType]: type },
        annotations: {
          [peeringMarks.digest]: digest(data.kubeconfig),
          ...(isControlPlane && { [liqoAnnotations.remoteNamespace]: namespace }),
        },
        ownerReferences: ownedBy(identities, identity),
      },
      data,
    });
    if (isControlPlane) await ensureRenew(step, 'permanent');
    const { expiresAt } = validityOf(authParams?.signedCRT) ?? {};
    await step.setStatus(({ status }) => ({
      ...status,
      kubeconfigSecretRef: { name: key.name },
      expiresAt: dated(expiresAt),
    }));
    return { secret: keyText(key), expiresAt };
  },

  /** An IAM key does not expire, so there is nothing to ask for. */
  async askForRenewal(precondition: Precondition): Promise<void> {
    const step = await enter(dependencies, identityLifecycle, precondition);
    const { member, site, object: identity } = step;
    if (!asksForRenewal(identity)) return;
    const key = await keyOf(step);
    if (key) {
      const slice =
        identity.spec?.type === 'ResourceSlice'
          ? labelOf(identity, liqoLabels.sliceName)
          : undefined;
      const csr = (await newRequest(loginOf({ consumer: site.id, slice }), key)).toString('base64');
      await ensureRenew(step, 'once', {
        csr,
        resourceSliceRef: slice ? { name: slice } : undefined,
      });
    }
    await member.patch(identities, precondition, {
      metadata: { annotations: { [liqoAnnotations.renew]: null } },
    });
  },
});

/** With what it owns, which the garbage collector finds late when a CRD is new. */
export async function deleteIdentity(consumer: KubeClient, key: ObjectKey): Promise<void> {
  const identity = await consumer.get(identities, key);
  if (!identity) return;
  const [secret, { permanent, once }] = await Promise.all([
    kubeconfigOf(consumer, identity),
    renewsOf(consumer, identity),
  ]);
  await consumer.delete(identities, identity.metadata);
  if (secret && isOwnedBy(identity, secret)) await consumer.delete(secrets, secret.metadata);
  for (const renew of [permanent, once]) {
    if (renew && isOwnedBy(identity, renew)) await consumer.delete(renews, renew.metadata);
  }
}

const signedAt = ({ signedCRT }: AuthParams): number => validityOf(signedCRT)?.issuedAt ?? 0;

/** The private key of its certificate. Undefined on the IAM path. */
async function keyOf({
  member,
  site,
  object: { spec },
}: Step<Identity>): Promise<KeyObject | undefined> {
  if (spec?.authParams?.awsConfig) return undefined;
  const validity = validityOf(spec?.authParams?.signedCRT);
  if (!validity) {
    throw new Stalled(
      'InvalidCertificate',
      "spec.authParams.signedCRT is not a PEM certificate in base64; copy it again from the provider's answer",
    );
  }
  const key = await findKey(member, site.settings, validity.fingerprint);
  if (key) return key;
  throw new Stalled(
    'KeyNotFound',
    `Its certificate is for key ${validity.fingerprint}, which is not in Secret ${site.settings.namespace}/${liqoNames.keys}; restore that key, or shake hands again`,
  );
}

async function ensureRenew(
  { member, site, object: identity }: Step<Identity>,
  which: 'permanent' | 'once',
  request?: Renew['spec'],
): Promise<void> {
  const key = renewKeysOf(identity)[which];
  if (await member.get(renews, key)) return;
  await put(member, renews, undefined, {
    metadata: {
      ...key,
      labels: replicatedTo(identity.spec?.clusterID ?? ''),
      ownerReferences: ownedBy(identities, identity),
    },
    spec: { consumerClusterID: site.id, identityType: identity.spec?.type, ...request },
  });
}
