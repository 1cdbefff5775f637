// Where each part of a Peering stands in its two clusters, whether Slipway or Liqo answers there.
import {
  annotationOf,
  destinationOf,
  labelOf,
  liqoNames,
  peeringMarks,
} from '../../api/liqo-names.ts';
import {
  identities,
  resourceSlices,
  type Identity,
  type ResourceSlice,
  type Tenant,
} from '../../api/liqo.ts';
import type { PeeredSlice, Peering } from '../../api/peering.ts';
import { reportFromConditions, type Report } from '../../api/status.ts';
import { digest } from '../../common/digest.ts';
import { secretText } from '../../kube/builtin.ts';
import { keyText, type KubeObject } from '../../kube/objects.ts';
import type { ObjectReader } from '../../runtime/readers.ts';
import { reportOnVerdicts } from '../grants/slice-status.ts';
import { controlPlaneIdentityOf, kubeconfigOf, tenantOf } from '../peers/lookups.ts';

export interface Side {
  id: string;
  member: ObjectReader;
}

export interface Sides {
  consumer: Side;
  provider: Side;
}

export interface Standing<T> {
  found: T;
  /** Progressing while an answer is still to come. */
  report: Report;
  /** Changes with everything that the Peering would act on. */
  mark: string;
}

export const markOfPeering = ({ metadata }: Peering): Record<string, string> => ({
  [peeringMarks.peering]: digest(metadata.name),
});

export const isMadeBy = (peering: Peering, object: KubeObject | undefined): boolean =>
  labelOf(object, peeringMarks.peering) === markOfPeering(peering)[peeringMarks.peering];

const waitingFor = (what: string): Report => ({
  state: 'Progressing',
  reason: 'AwaitingAnswer',
  message: `Waiting for ${what}`,
});

const IN_ORDER: Report = { state: 'Ready', reason: 'Answered', message: '' };

/** Slipway says in status why it has not answered. Liqo only ever answers. */
function reportOn(
  object: Tenant | Identity | undefined,
  isAnswered: boolean,
  what: string,
): Report {
  if (!object || object.metadata.deletionTimestamp) return waitingFor(what);
  const said = reportFromConditions(object.status?.conditions);
  if (said && object.status?.observedGeneration !== object.metadata.generation) {
    return waitingFor(what);
  }
  if (said && said.state !== 'Ready') {
    return {
      state: said.state === 'Stalled' ? 'Stalled' : 'NotReady',
      reason: said.reason,
      message: `${object.kind} ${keyText(object.metadata)}: ${said.message}`,
    };
  }
  return isAnswered ? IN_ORDER : waitingFor(what);
}

const versionOf = (object: KubeObject | undefined): unknown => [
  object?.metadata.uid,
  object?.metadata.generation,
];

function setAside({ metadata, spec }: Tenant): Report | undefined {
  const because = (reason: string, state: string, wayBack: string): Report => ({
    state: 'NotReady',
    reason,
    message: `The provider's Tenant ${keyText(metadata)} ${state}; its administrator can set ${wayBack}`,
  });
  if (spec?.tenantCondition === 'Drained') {
    return because('Drained', 'is drained', 'spec.tenantCondition to Active');
  }
  return spec?.authzPolicy === 'TolerateNoHandshake'
    ? because('NoHandshake', 'gets no credential', 'spec.authzPolicy to KeysExchange')
    : undefined;
}

export async function tenantStanding({
  consumer,
  provider,
}: Sides): Promise<Standing<Tenant | undefined>> {
  const found = await tenantOf(provider.member, consumer.id);
  const { authParams, tenantNamespace } = found?.status ?? {};
  const report =
    (found && setAside(found)) ??
    reportOn(found, Boolean(authParams && tenantNamespace), 'the provider to answer the Tenant');
  return { found, report, mark: digest([versionOf(found), authParams, report]) };
}

export async function identityStanding({
  consumer,
  provider,
}: Sides): Promise<Standing<Identity | undefined>> {
  const found = await controlPlaneIdentityOf(consumer.member, provider.id);
  const secret = found && (await kubeconfigOf(consumer.member, found));
  const { signedCRT = '' } = found?.spec?.authParams ?? {};
  const isWritten = secretText(secret, 'kubeconfig')?.includes(signedCRT) ?? false;
  const report = reportOn(found, isWritten, 'the consumer to write the kubeconfig');
  return { found, report, mark: digest([versionOf(found), secret?.data, report]) };
}

export async function slicesTo({ consumer, provider }: Sides): Promise<ResourceSlice[]> {
  return (await consumer.member.list(resourceSlices)).filter(
    (slice) => destinationOf(slice) === provider.id,
  );
}

export async function slicesStanding(
  sides: Sides,
  peering: Peering,
): Promise<Standing<PeeredSlice[]>> {
  const all = await slicesTo(sides);
  const each = await Promise.all(
    (peering.spec.slices ?? []).map(({ name }) =>
      sliceStanding(
        sides.consumer.member,
        name,
        all.find(({ metadata }) => metadata.name === name),
      ),
    ),
  );
  const reports = each.map(({ report }) => report);
  const report =
    reports.find(({ state }) => state === 'Progressing') ??
    reports.find(({ state }) => state !== 'Ready') ??
    IN_ORDER;
  return { found: each.map(({ found }) => found), report, mark: digest(each) };
}

async function sliceStanding(
  consumer: ObjectReader,
  name: string,
  slice: ResourceSlice | undefined,
): Promise<Standing<PeeredSlice>> {
  const { metadata, status } = slice ?? {};
  const identity =
    metadata &&
    (await consumer.get(identities, {
      namespace: metadata.namespace,
      name: liqoNames.sliceIdentity(name),
    }));
  const secret = identity && (await kubeconfigOf(consumer, identity));
  const isCurrent =
    (status?.observedGeneration ?? metadata?.generation) === metadata?.generation &&
    status?.phase !== 'Progressing';
  const said =
    slice && isCurrent && !metadata?.deletionTimestamp ? reportOnVerdicts(slice) : undefined;
  const workloads = annotationOf(identity, peeringMarks.workloadNamespace) ?? '';
  const isWritten = secretText(secret, 'kubeconfig')?.includes(workloads) ?? false;
  const report = said && (said.state !== 'Ready' || isWritten) ? said : waitingFor('an answer');
  const found = {
    name,
    ready: report.state === 'Ready',
    resources: status?.resources,
    namespace: status?.namespace,
    kubeconfigSecret: secret && keyText(secret.metadata),
    message: report.message,
  };
  return {
    found,
    report: { ...report, message: `Slice ${name}: ${report.message}` },
    mark: digest(versionOf(slice)),
  };
}
