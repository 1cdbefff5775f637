import {
  annotationOf,
  liqoFinalizers,
  liqoLabels,
  peeringMarks,
  peerOf,
} from '../../src/api/liqo-names.ts';
import { renews, resourceSlices, tenants, type Tenant } from '../../src/api/liqo.ts';
import { Stalled, throwSuperseded } from '../../src/common/failures.ts';
import { formatList } from '../../src/common/text.ts';
import { secrets, type Secret } from '../../src/kube/builtin.ts';
import { keyText, type KubeObject, type Resource } from '../../src/kube/objects.ts';
import { addressFault } from '../../src/peering/credentials/addresses.ts';
import { dated, type Issuance } from '../../src/peering/credentials/credential-report.ts';
import { judgeProof } from '../../src/peering/credentials/proof.ts';
import { readLedger, slicesGrantedTo } from '../../src/peering/grants/ledger.ts';
import { shakesHands, tenantLifecycle } from '../../src/peering/lifecycles/tenant.ts';
import {
  consumerOf,
  copiesFrom,
  noncesIn,
  noncesOf,
  slicesIssuedTo,
  tenantOf,
} from '../../src/peering/peers/lookups.ts';
import { nonceIn } from '../../src/peering/peers/nonces.ts';
import { isTrusted } from '../../src/peering/peers/site.ts';
import type { Precondition } from '../../temporal/contract.ts';
import type { MemberDependencies } from '../members/dependencies.ts';
import { issue, withdraw } from './credentials.ts';
import { revokeGrant } from './grants.ts';
import { bindConsumer, refuseInheritedRights, unbindConsumer } from './rights.ts';
import { enter, type Step } from './step.ts';
import { areGone, letGo } from './writes.ts';

interface TenantStep extends Step<Tenant> {
  consumer: string;
}

const COPY_PATIENCE_MS = 10_000;

export function tenantActivities(dependencies: MemberDependencies) {
  async function enterTenant(precondition: Precondition): Promise<TenantStep> {
    const step = await enter(dependencies, tenantLifecycle, precondition);
    return { ...step, consumer: consumerOf(step.object) ?? '' };
  }

  return {
    /** Stalls, with the cause, unless the Tenant has proved a key that is welcome. That key is then pinned. */
    async verifyTenant(precondition: Precondition): Promise<void> {
      const step = await enterTenant(precondition);
      const { member, site, object: tenant, consumer } = step;
      if (!peerOf(tenant)) {
        await member.patch(tenants, tenant.metadata, {
          metadata: { labels: { [liqoLabels.peer]: consumer } },
        });
      }
      if (!tenant.status?.tenantNamespace) await refuseInheritedRights(member, tenant, consumer);
      if (!shakesHands(tenant)) return;

      const pinned = tenant.status?.keyFingerprint;
      if (pinned && !isTrusted(site, pinned)) await drain(step);
      const nonce = await nonceFor(step);
      const verdict = await judgeProof(tenant.spec ?? {}, nonceIn(nonce));
      if ('reason' in verdict) throw new Stalled(verdict.reason, verdict.message);
      const { fingerprint } = verdict;
      refuseUnwelcome(step, fingerprint, nonce);
      const { resourceVersion } = nonce.metadata;
      await member.patch(secrets, nonce.metadata, {
        metadata: { resourceVersion, annotations: { [peeringMarks.usedBy]: fingerprint } },
      });
      await step.setStatus(({ status }) => ({ ...status, keyFingerprint: fingerprint }));
    },

    async bindTenant(precondition: Precondition): Promise<void> {
      const { member, object: tenant, consumer, setStatus } = await enterTenant(precondition);
      await bindConsumer(member, tenant, consumer);
      const noCredential = !shakesHands(tenant) && {
        authParams: undefined,
        expiresAt: undefined,
        renewsAt: undefined,
      };
      await setStatus(({ status }) => ({
        ...status,
        tenantNamespace: precondition.namespace,
        ...noCredential,
      }));
    },

    async issueToTenant(precondition: Precondition): Promise<Issuance> {
      const step = await enterTenant(precondition);
      const { spec, status } = step.object;
      const { authParams, issuance } = await issue(step, {
        holder: { consumer: step.consumer },
        namespace: precondition.namespace,
        csr: spec?.csr ?? '',
        fingerprint: status?.keyFingerprint ?? throwSuperseded(),
        proxyURL: spec?.proxyURL,
      });
      await step.setStatus((tenant) => ({
        ...tenant.status,
        authParams,
        expiresAt: dated(issuance.expiresAt),
        renewsAt: dated(issuance.renewsAt),
      }));
      return issuance;
    },

    async drainTenant(precondition: Precondition): Promise<void> {
      const step = await enterTenant(precondition);
      if (await speaksForConsumer(step)) await drain(step);
    },

    /** Leaves nothing that a later peering of the same ID could inherit. */
    async forgetTenant(precondition: Precondition): Promise<void> {
      const step = await enterTenant(precondition);
      const { member, site, consumer } = step;
      if (!(await speaksForConsumer(step))) return;
      const { namespace } = precondition;
      const copies = await deleteCopies(step);
      // A copy's own run first stops any grant in flight. What follows is for those that have none.
      await areGone(member, resourceSlices, copies, COPY_PATIENCE_MS);
      const granted = slicesGrantedTo(await readLedger(member, site), consumer);
      for (const slice of new Set([
        ...granted,
        ...(await slicesIssuedTo(member, consumer, namespace)),
      ])) {
        await revokeGrant(step, { consumer, slice });
        await withdraw(step, { consumer, slice }, namespace);
      }
      for (const copy of copies) await letGo(member, resourceSlices, copy);
      await withdraw(step, { consumer }, namespace);
      for (const nonce of await noncesOf(member, liqoLabels.nonce, namespace, consumer)) {
        if (annotationOf(nonce, peeringMarks.usedBy)) await member.delete(secrets, nonce.metadata);
      }
    },
  };
}

/** A Tenant that was never accepted must not be able to take the real one's rights away. */
async function speaksForConsumer({
  member,
  object: { metadata },
  consumer,
}: TenantStep): Promise<boolean> {
  return (
    Boolean(metadata.finalizers?.includes(liqoFinalizers.tenant)) &&
    (await tenantOf(member, consumer))?.metadata.uid === metadata.uid
  );
}

async function drain(step: TenantStep): Promise<void> {
  await unbindConsumer(step.member, step.object, step.consumer);
  await deleteCopies(step);
}

/** Gives the slices among them. */
async function deleteCopies({
  member,
  object: { metadata },
  consumer,
}: TenantStep): Promise<KubeObject[]> {
  const [slices = []] = await Promise.all(
    [resourceSlices, renews].map(async (kind: Resource) => {
      const copies = await copiesFrom(member, kind, consumer, metadata.namespace);
      for (const copy of copies) await member.delete(kind, copy.metadata);
      return copies;
    }),
  );
  return slices;
}

async function nonceFor({ member, object: { metadata }, consumer }: TenantStep): Promise<Secret> {
  const all = await noncesIn(member, liqoLabels.nonce);
  const own = all.filter(
    (secret) => peerOf(secret) === consumer && secret.metadata.namespace === metadata.namespace,
  );
  const [nonce] = own;
  if (own.length > 1) {
    throw new Stalled(
      'Ambiguous',
      `Secrets ${formatList(own.map((secret) => keyText(secret.metadata)))} are all nonces for ${consumer}; delete all but one`,
    );
  }
  if (!nonce || !nonceIn(nonce)) {
    throw new Stalled(
      'NonceNotFound',
      `Namespace ${metadata.namespace} has no nonce for ${consumer}; create an empty Secret there, labelled ${liqoLabels.nonce}=true and ${liqoLabels.peer}=${consumer}, and generate the Tenant from the nonce that it gets`,
    );
  }
  const isSpent = (other: Secret): boolean =>
    other !== nonce &&
    nonceIn(other) === nonceIn(nonce) &&
    annotationOf(other, peeringMarks.usedBy) !== undefined;
  if (!annotationOf(nonce, peeringMarks.usedBy) && all.some(isSpent)) {
    throw new Stalled(
      'NonceReused',
      `Another tenant has used the nonce in Secret ${keyText(nonce.metadata)}; empty that Secret, and sign the new nonce`,
    );
  }
  return nonce;
}

/** A good signature shows only that the writer has a key and can read the nonce. */
function refuseUnwelcome(
  { site, object: { spec, status } }: TenantStep,
  fingerprint: string,
  nonce: Secret,
): void {
  const pinned = status?.keyFingerprint ?? fingerprint;
  if (pinned !== fingerprint) {
    throw new Stalled(
      'KeyChanged',
      `spec.publicKey is not the key that was accepted, ${pinned}; put that one back, or delete the Tenant and shake hands again`,
    );
  }
  if ((annotationOf(nonce, peeringMarks.usedBy) ?? fingerprint) !== fingerprint) {
    throw new Stalled(
      'NonceReused',
      `Another key has used the nonce in Secret ${keyText(nonce.metadata)}; delete that Secret, and sign a new nonce`,
    );
  }
  if (!isTrusted(site, fingerprint)) {
    throw new Stalled(
      'UntrustedKey',
      `Its key is not trusted; if it is the consumer's, add ${fingerprint} to spec.peering.trustedKeys of Cluster ${site.cluster.metadata.name}`,
    );
  }
  const fault = addressFault({ proxyURL: spec?.proxyURL });
  if (fault) throw new Stalled('InvalidAddress', `spec.${fault}`);
}
