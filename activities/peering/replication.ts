// The consumer's side of a ResourceSlice or a Renew. Its copy is written with the consumer's own credential.
import {
  destinationOf,
  liqoAnnotations,
  liqoLabels,
  liqoNames,
  originOf,
  peeringMarks,
} from '../../src/api/liqo-names.ts';
import { identities, resourceSlices, type ResourceSlice } from '../../src/api/liqo.ts';
import type { Report } from '../../src/api/status.ts';
import { Stalled, throwSuperseded } from '../../src/common/failures.ts';
import { omit } from '../../src/common/json.ts';
import { hasCode, ignoring } from '../../src/kube/errors.ts';
import { keyText, type ObjectKey, type ObjectMeta, type Resource } from '../../src/kube/objects.ts';
import { newRequest } from '../../src/peering/credentials/csr.ts';
import { ensureKey, keyTypeOn } from '../../src/peering/credentials/key-store.ts';
import { loginOf } from '../../src/peering/credentials/logins.ts';
import { answerIn, verdictOn, withAnswer } from '../../src/peering/grants/slice-status.ts';
import { renewLifecycle, renewReport } from '../../src/peering/lifecycles/renew.ts';
import {
  AWAITING_PROVIDER,
  hasSameSpec,
  type Replicated,
} from '../../src/peering/lifecycles/replicated.ts';
import { sliceLifecycle, sliceReport } from '../../src/peering/lifecycles/resource-slice.ts';
import { openLink, providerBehind, type Link } from '../../src/peering/peers/link.ts';
import { controlPlaneIdentityOf, linkTo } from '../../src/peering/peers/lookups.ts';
import type { Lifecycle } from '../../src/runtime/lifecycle.ts';
import type { Precondition } from '../../temporal/contract.ts';
import type { MemberDependencies } from '../members/dependencies.ts';
import { cancellation } from '../runtime/boundary.ts';
import { deleteIdentity } from './identities.ts';
import { enter, type Step } from './step.ts';
import { ownedBy, put } from './writes.ts';

const REFUSALS: Record<number, Report> = {
  401: {
    state: 'NotReady',
    reason: 'CredentialRefused',
    message:
      'The provider does not accept the control-plane credential; see the status of its Identity',
  },
  403: {
    state: 'NotReady',
    reason: 'NoRights',
    message:
      'The provider has taken away the rights of this consumer; its Tenant there is drained or deleted',
  },
};

export const replicationActivities = (dependencies: MemberDependencies) => ({
  /** The request is made once, since its bytes would differ each time. */
  async completeSlice(precondition: Precondition): Promise<void> {
    const { member, site, object: slice } = await enter(dependencies, sliceLifecycle, precondition);
    const provider = destinationOf(slice) ?? throwSuperseded();
    const key = await ensureKey(
      member,
      site.settings,
      keyTypeOn(await controlPlaneIdentityOf(member, provider)),
    );
    const csr =
      slice.spec?.csr ||
      (await newRequest(loginOf({ consumer: site.id, slice: precondition.name }), key)).toString(
        'base64',
      );
    await put(member, resourceSlices, slice, {
      ...slice,
      spec: { consumerClusterID: site.id, providerClusterID: provider, ...slice.spec, csr },
    });
  },

  async replicate(precondition: Precondition<'ResourceSlice' | 'Renew'>): Promise<Report> {
    if (precondition.kind === 'Renew') {
      const step = await enter(dependencies, renewLifecycle, precondition);
      const { copy, refusal } = await push(step, renewLifecycle.kind);
      if (!copy) return refusal;
      await step.setStatus(({ status }) => ({ ...status, authParams: copy.status?.authParams }));
      return renewReport(copy);
    }
    const step = await enter(dependencies, sliceLifecycle, precondition);
    const { copy, refusal } = await push(step, resourceSlices);
    if (refusal === REFUSALS[403]) {
      await deleteIdentity(step.member, identityKeyOf(precondition));
      await step.setStatus((slice) => withAnswer(slice, {}));
    }
    if (!copy) return refusal;
    await keepIdentity(step, copy);
    await step.setStatus((slice) => withAnswer(slice, answerIn(copy)));
    return sliceReport(copy);
  },

  /** Without a credential or rights there is nothing to wait for: the copy goes with the Tenant. */
  async deleteCopy(precondition: Precondition<'ResourceSlice' | 'Renew'>): Promise<void> {
    const lifecycle: Lifecycle<Replicated> =
      precondition.kind === 'Renew' ? renewLifecycle : sliceLifecycle;
    const step = await enter(dependencies, lifecycle, precondition);
    if (precondition.kind === 'ResourceSlice') {
      await deleteIdentity(step.member, identityKeyOf(precondition));
    }
    await overLink(step, async ({ client, namespace }) => {
      const copy = await client.get(lifecycle.kind, { namespace, name: precondition.name });
      if (copy && originOf(copy) === step.site.id) {
        await client.delete(lifecycle.kind, copy.metadata);
      }
    }).catch(ignoring(401, 403));
  },
});

const identityKeyOf = ({ namespace, name }: Required<ObjectKey>): Required<ObjectKey> => ({
  namespace,
  name: liqoNames.sliceIdentity(name),
});

async function overLink<T, Original extends Replicated>(
  { hub, member, site, object }: Step<Original>,
  work: (link: Pick<Link, 'client' | 'namespace'>) => Promise<T>,
): Promise<T | undefined> {
  const kubeconfig = await linkTo(member, destinationOf(object) ?? '', object.metadata.namespace);
  if (!kubeconfig) return undefined;
  const { client, namespace } = await openLink(hub, kubeconfig, providerBehind(site, kubeconfig));
  return work({ client: client.until(cancellation()), namespace }).finally(() => client.close());
}

type Pushed<T> = { copy: T; refusal?: undefined } | { copy?: undefined; refusal: Report };

async function push<T extends Replicated>(step: Step<T>, kind: Resource<T>): Promise<Pushed<T>> {
  const { site, object: original } = step;
  const pushed = overLink(step, async ({ client, namespace }): Promise<Pushed<T>> => {
    const metadata = copyMetadata(original.metadata, namespace, site.id);
    const existing = await client.get(kind, metadata);
    if (existing && originOf(existing) !== site.id) {
      throw new Stalled(
        'NameTaken',
        `The provider has a ${kind.kind} ${keyText(metadata)} of its own; give this one another name`,
      );
    }
    if (existing?.metadata.deletionTimestamp) return { refusal: AWAITING_PROVIDER };
    if (existing && hasSameSpec(original, existing)) return { copy: existing };
    return {
      copy: await put(client, kind, existing, {
        metadata: existing?.metadata ?? metadata,
        spec: original.spec,
      } as T),
    };
  });
  try {
    return (await pushed) ?? throwSuperseded();
  } catch (error) {
    const refusal = hasCode(error, 401, 403) && REFUSALS[error.code];
    if (!refusal) throw error;
    return { refusal };
  }
}

/** What steers an object is each side's own business. */
function copyMetadata(
  { name, labels = {}, annotations = {} }: ObjectMeta,
  namespace: string,
  consumer: string,
): ObjectMeta {
  const shared = (marks: Record<string, string>, ...others: string[]): Record<string, string> =>
    omit(marks, ...others, ...Object.keys(marks).filter((key) => key.startsWith('slipway.dev/')));
  return {
    name,
    namespace,
    labels: {
      ...shared(labels, liqoLabels.ownership),
      [liqoLabels.replication]: 'false',
      [liqoLabels.replicated]: 'true',
      [liqoLabels.origin]: consumer,
      [liqoLabels.peer]: consumer,
    },
    annotations: shared(annotations, liqoAnnotations.cordon, liqoAnnotations.tenantCordon),
  };
}

async function keepIdentity(
  { member, object: slice }: Step<ResourceSlice>,
  copy: ResourceSlice,
): Promise<void> {
  const key = identityKeyOf(slice.metadata);
  const verdict = verdictOn(copy, 'Authentication')?.status;
  if (verdict === 'Denied') return deleteIdentity(member, key);
  const { authParams, namespace } = copy.status ?? {};
  if (!verdict || !authParams) return;
  const provider = destinationOf(slice) ?? '';
  await put(member, identities, await member.get(identities, key), {
    metadata: {
      ...key,
      labels: { [liqoLabels.peer]: provider, [liqoLabels.sliceName]: slice.metadata.name },
      // While there is no grant the last one stays, or clients would turn to the namespace `default`.
      annotations: namespace ? { [peeringMarks.workloadNamespace]: namespace } : undefined,
      ownerReferences: ownedBy(resourceSlices, slice),
    },
    spec: { clusterID: provider, type: 'ResourceSlice', authParams },
  });
}
