// The rest of a Peering: it applies the Tenant, the Identity and the slices, which others answer.
import {
  annotationOf,
  liqoAnnotations,
  liqoLabels,
  liqoNames,
  originOf,
  replicatedTo,
} from '../../src/api/liqo-names.ts';
import { identities, resourceSlices, tenants, type ResourceSlice } from '../../src/api/liqo.ts';
import { annotations } from '../../src/api/names.ts';
import type { PeeredSlice, Peering } from '../../src/api/peering.ts';
import type { Report } from '../../src/api/status.ts';
import { messageOf, required, Stalled, throwSuperseded } from '../../src/common/failures.ts';
import { pollFor } from '../../src/common/wait.ts';
import { hasCode, retryOnConflict, UnreachableError } from '../../src/kube/errors.ts';
import { keyText } from '../../src/kube/objects.ts';
import { dated } from '../../src/peering/credentials/credential-report.ts';
import { judgeRequest, newRequest } from '../../src/peering/credentials/csr.ts';
import { encodePublicKey, fingerprintOf } from '../../src/peering/credentials/keys.ts';
import { loginOf } from '../../src/peering/credentials/logins.ts';
import { bytesOf } from '../../src/peering/credentials/proof.ts';
import { validityOf } from '../../src/peering/credentials/validity.ts';
import { identityLifecycle } from '../../src/peering/lifecycles/identity.ts';
import {
  identityStanding,
  isMadeBy,
  markOfPeering,
  slicesStanding,
  slicesTo,
  tenantStanding,
  type Standing,
} from '../../src/peering/lifecycles/peering-progress.ts';
import { sliceLifecycle } from '../../src/peering/lifecycles/resource-slice.ts';
import { tenantLifecycle } from '../../src/peering/lifecycles/tenant.ts';
import { openLink, type Link } from '../../src/peering/peers/link.ts';
import {
  controlPlaneIdentityOf,
  kubeconfigOf,
  noncesOf,
  tenantOf,
} from '../../src/peering/peers/lookups.ts';
import type { Lifecycle, ManagedObject } from '../../src/runtime/lifecycle.ts';
import { observe } from '../../src/runtime/observation.ts';
import type { Precondition } from '../../temporal/contract.ts';
import type { MemberDependencies } from '../members/dependencies.ts';
import { cancellation } from '../runtime/boundary.ts';
import { consumerKey, ensureTenantNamespace, keyTypeMark } from './introductions.ts';
import { enterPair, type Pair, type Party } from './step.ts';
import { put } from './writes.ts';

/** A standing without the object, which may hold an AWS key. */
interface Outcome {
  report: Report;
  mark: string;
}

/** After this the watcher says when the answer has come. */
const PATIENCE_MS = 15_000;
const CALL_DEADLINE_MS = 5000;

export function handshakeActivities(dependencies: MemberDependencies) {
  const { hub, reader } = dependencies;

  /** Whether its status is about the object, and the Peering, as they are now. */
  async function isUpToDate<T extends ManagedObject>(
    { name, member, answeredBy }: Party,
    lifecycle: Lifecycle<T>,
    object: T | undefined,
  ): Promise<boolean> {
    if (!object || answeredBy === 'Liqo') return true;
    return (
      (await observe(lifecycle, object, reader, { cluster: name, member })).inputsDigest ===
      object.status?.observedInputs
    );
  }

  return {
    /** The Tenant's condition and policy are the provider's to set, and stay as they are. */
    async applyTenant(precondition: Precondition): Promise<Outcome> {
      const pair = await enterPair(dependencies, precondition);
      const { peering, consumer, provider } = pair;
      const [key, namespace, home] = await Promise.all([
        consumerKey(peering, consumer),
        ensureTenantNamespace(provider, consumer.id),
        ensureTenantNamespace(consumer, provider.id),
      ]);
      const [signed] = await noncesOf(consumer.member, liqoLabels.signedNonce, home, provider.id);
      const login = loginOf({ consumer: consumer.id });
      await retryOnConflict(async () => {
        const existing = await tenantOf(provider.member, consumer.id);
        const { fault } = await judgeRequest(
          bytesOf(existing?.spec?.csr),
          login,
          fingerprintOf(key),
        );
        await put(provider.member, tenants, existing, {
          metadata: {
            namespace,
            name: consumer.id,
            labels: { [liqoLabels.peer]: consumer.id, ...markOfPeering(peering) },
            annotations: passedOn(peering, annotations.retry),
          },
          spec: {
            authzPolicy: 'KeysExchange',
            tenantCondition: 'Active',
            ...existing?.spec,
            clusterID: consumer.id,
            publicKey: encodePublicKey(key).toString('base64'),
            csr: fault ? (await newRequest(login, key)).toString('base64') : existing?.spec?.csr,
            signature: signed?.data?.signedNonce ?? throwSuperseded(),
            proxyURL: peering.spec.proxyURL,
          },
        });
      });
      const { report, mark } = await settled(
        () => tenantStanding(pair),
        (tenant) => isUpToDate(provider, tenantLifecycle, tenant),
      );
      return { report, mark };
    },

    async applyIdentity(
      precondition: Precondition,
    ): Promise<Outcome & { kubeconfigSecret?: string; expiresAt?: string }> {
      const pair = await enterPair(dependencies, precondition);
      const { peering, consumer, provider } = pair;
      const namespace = await ensureTenantNamespace(consumer, provider.id);
      await retryOnConflict(async () => {
        const [tenant, existing] = await Promise.all([
          tenantOf(provider.member, consumer.id),
          controlPlaneIdentityOf(consumer.member, provider.id),
        ]);
        const { authParams = throwSuperseded(), tenantNamespace } = tenant?.status ?? {};
        await put(consumer.member, identities, existing, {
          metadata: {
            namespace,
            name: liqoNames.controlPlaneIdentity(provider.id),
            labels: { [liqoLabels.peer]: provider.id, ...markOfPeering(peering) },
            annotations: { ...keyTypeMark(peering), ...passedOn(peering, annotations.retry) },
          },
          spec: {
            clusterID: provider.id,
            type: 'ControlPlane',
            authParams,
            namespace: tenantNamespace,
          },
        });
      });
      await passOnRenewal(pair);
      const { found, report, mark } = await settled(
        () => identityStanding(pair),
        (identity) => isUpToDate(consumer, identityLifecycle, identity),
      );
      const name = found?.status?.kubeconfigSecretRef?.name;
      return {
        report,
        mark,
        kubeconfigSecret: name && keyText({ namespace: found?.metadata.namespace, name }),
        expiresAt: dated(validityOf(found?.spec?.authParams?.signedCRT)?.expiresAt),
      };
    },

    /** One real call, with the kubeconfig as the consumer has it. */
    async tryCredential(precondition: Precondition): Promise<Pick<Link, 'borrowsRoute'>> {
      const { consumer, provider } = await enterPair(dependencies, precondition);
      const identity =
        (await controlPlaneIdentityOf(consumer.member, provider.id)) ?? throwSuperseded();
      const kubeconfig = (await kubeconfigOf(consumer.member, identity)) ?? throwSuperseded();
      const { client, namespace, borrowsRoute } = await openLink(hub, kubeconfig, provider.name);
      try {
        await client
          .until(AbortSignal.timeout(CALL_DEADLINE_MS))
          .list(resourceSlices, { namespace });
        return { borrowsRoute };
      } catch (error) {
        throw new Error(
          `The credential was issued, but does not work: ${messageOf(error)}; ${wayOutOf(error, identity.spec?.authParams?.awsConfig !== undefined)}`,
        );
      } finally {
        client.close();
      }
    },

    async applySlices(precondition: Precondition): Promise<Standing<PeeredSlice[]>> {
      const pair = await enterPair(dependencies, precondition);
      const { peering, consumer, provider } = pair;
      const wanted = peering.spec.slices ?? [];
      const { metadata } =
        (await controlPlaneIdentityOf(consumer.member, provider.id)) ?? throwSuperseded();
      for (const slice of await slicesTo(pair)) {
        const isDropped =
          isMadeBy(peering, slice) && !wanted.some(({ name }) => name === slice.metadata.name);
        if (isDropped) await consumer.member.delete(resourceSlices, slice.metadata);
      }
      for (const slice of wanted) {
        await retryOnConflict(() => applySlice(pair, slice, metadata.namespace));
      }
      return settled(
        () => slicesStanding(pair, peering),
        async () => {
          const ours = (await slicesTo(pair)).filter(
            (slice) => isMadeBy(peering, slice) && !slice.metadata.deletionTimestamp,
          );
          return (
            await Promise.all(ours.map((slice) => isUpToDate(consumer, sliceLifecycle, slice)))
          ).every(Boolean);
        },
      );
    },
  };
}

function passedOn(peering: Peering, annotation: string): Record<string, string> | undefined {
  const value = annotationOf(peering, annotation);
  return value === undefined ? undefined : { [annotation]: value };
}

/** Each Identity remembers the last request that it was given. */
async function passOnRenewal({ peering, consumer, provider }: Pair): Promise<void> {
  const request = annotationOf(peering, annotations.renew);
  if (!request) return;
  for (const identity of await consumer.member.list(identities)) {
    if (
      identity.spec?.clusterID !== provider.id ||
      annotationOf(identity, annotations.renew) === request
    ) {
      continue;
    }
    await consumer.member.patch(identities, identity.metadata, {
      metadata: { annotations: { [annotations.renew]: request, [liqoAnnotations.renew]: 'true' } },
    });
  }
}

async function settled<T>(
  look: () => Promise<Standing<T>>,
  isUpToDate: (found: T) => Promise<boolean>,
): Promise<Standing<T>> {
  const answer = await pollFor(
    async () => {
      const standing = await look();
      return (
        standing.report.state !== 'Progressing' && (await isUpToDate(standing.found)) && standing
      );
    },
    { timeoutMs: PATIENCE_MS, signal: cancellation() },
  );
  return answer ?? look();
}

type Request = NonNullable<Peering['spec']['slices']>[number];

async function applySlice(
  { peering, consumer, provider }: Pair,
  request: Request,
  namespace: string | undefined,
): Promise<void> {
  const key = { namespace, name: request.name };
  const existing = await consumer.member.get(resourceSlices, key);
  if (existing && originOf(existing)) {
    throw new Stalled(
      'NameTaken',
      `${provider.name} has a slice ${request.name} on ${consumer.name}, and both directions share a namespace; give this one another name`,
    );
  }
  if (existing?.metadata.deletionTimestamp) {
    throw new Error(`ResourceSlice ${keyText(key)} is still being deleted`);
  }
  await put(consumer.member, resourceSlices, existing, {
    metadata: {
      ...key,
      namespace: required(key.namespace, 'the tenant namespace'),
      labels: { ...replicatedTo(provider.id), ...markOfPeering(peering) },
      annotations: wasLockedOut(existing)
        ? { [annotations.retry]: new Date().toISOString() }
        : passedOn(peering, annotations.retry),
    },
    spec: {
      ...existing?.spec,
      consumerClusterID: consumer.id,
      providerClusterID: provider.id,
      class: request.class ?? 'default',
      resources: request.resources,
    },
  });
}

/** The credential has just worked, which the slice has no other way to learn at once. */
const wasLockedOut = (slice: ResourceSlice | undefined): boolean =>
  slice?.status?.reason === 'NoRights';

function wayOutOf(error: unknown, usesIam: boolean): string {
  if (error instanceof UnreachableError) {
    return 'check spec.apiServer, spec.caData and spec.proxyURL';
  }
  if (!hasCode(error, 401)) return "check the provider's Tenant and its bindings";
  return usesIam
    ? 'check that the IAM user is mapped into the cluster, and spec.peering.eks.clusterName'
    : 'if something in front of the API server refuses this type of key, apply the Peering anew with keyType RSA';
}
