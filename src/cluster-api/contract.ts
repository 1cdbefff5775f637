// Cluster API's side of its contract with a provider, in v1beta1 and in v1beta2.
import type { ProviderCondition } from '../api/cluster-api.ts';
import { conditionsFor, reportFromConditions, type Condition, type Report } from '../api/status.ts';
import { namespaced } from '../kube/builtin.ts';
import type { KubeObject } from '../kube/objects.ts';
import { groupOf } from '../kube/refs.ts';
import type { ObjectReader } from '../runtime/readers.ts';

const GROUP = 'cluster.x-k8s.io';

export const capi = {
  clusterName: `${GROUP}/cluster-name`,
  controlPlane: `${GROUP}/control-plane`,
  managedBy: `${GROUP}/managed-by`,
  paused: `${GROUP}/paused`,
} as const;

export interface CapiCluster extends KubeObject {
  spec?: {
    paused?: boolean;
    controlPlaneEndpoint?: { host?: string };
    infrastructureRef?: { name?: string };
  };
  status?: {
    infrastructureReady?: boolean;
    initialization?: { infrastructureProvisioned?: boolean };
  };
}

export interface CapiMachine extends KubeObject {
  spec?: { clusterName?: string; failureDomain?: string; bootstrap?: { dataSecretName?: string } };
  status?: { nodeRef?: object };
}

interface CapiKinds {
  Cluster: CapiCluster;
  Machine: CapiMachine;
}

/** The owner of this kind, read in the version that Cluster API wrote into the reference. */
export async function ownerOf<Kind extends keyof CapiKinds>(
  { metadata }: KubeObject,
  kind: Kind,
  hub: ObjectReader,
): Promise<{ owner?: CapiKinds[Kind]; apiVersion?: string }> {
  const reference = metadata.ownerReferences?.find(
    (each) => each.kind === kind && groupOf(each) === GROUP,
  );
  if (!reference) return {};
  const { apiVersion, name } = reference;
  const owner = await hub.get(namespaced<CapiKinds[Kind]>(apiVersion, kind), {
    namespace: metadata.namespace,
    name,
  });
  return { owner, apiVersion };
}

export const hasInfrastructure = ({ status }: CapiCluster): boolean =>
  Boolean(status?.infrastructureReady ?? status?.initialization?.infrastructureProvisioned);

/** Why Cluster API has paused an object, if it has. */
export function pauseOf(
  { metadata }: KubeObject,
  cluster: CapiCluster | undefined,
): string | undefined {
  if (metadata.annotations?.[capi.paused] !== undefined) {
    return `Paused by the annotation ${capi.paused}`;
  }
  return cluster?.spec?.paused
    ? `Paused by spec.paused of Cluster ${cluster.metadata.name}`
    : undefined;
}

/** A condition that is True, or else False for a reason. */
export interface Verdict {
  type: string;
  reason?: string;
  fault?: Pick<Report, 'reason' | 'message'> & { isError?: boolean };
}

/**
 * The usual three conditions, Paused and `verdicts`, over the previous ones. A pause changes nothing
 * but its own, so that a healthy object stays Ready.
 */
export function providerConditions(
  { metadata, status }: KubeObject & { status?: { conditions?: ProviderCondition[] } },
  report: Report<unknown>,
  verdicts: Verdict[],
  now: string,
): ProviderCondition[] {
  const previous = status?.conditions ?? [];
  const isPaused = report.state === 'Paused';
  const paused = isPaused
    ? { type: 'Paused', status: 'True', reason: 'Paused', message: report.message }
    : { type: 'Paused', status: 'False', reason: 'NotPaused' };
  const narrow = verdicts.map(({ type, reason = type, fault }) =>
    fault
      ? {
          type,
          status: 'False',
          severity: fault.isError ? 'Error' : 'Info',
          reason: fault.reason,
          message: fault.message,
        }
      : { type, status: 'True', reason },
  );
  const said: Omit<ProviderCondition, 'lastTransitionTime'>[] = isPaused
    ? [paused]
    : [...conditionsFor(report, [], { now }), paused, ...narrow];
  const stamped = said.map((condition) => ({
    ...condition,
    // The original schema refuses an empty message.
    message: condition.message || undefined,
    observedGeneration: metadata.generation,
    lastTransitionTime:
      previous.find((old) => old.type === condition.type && old.status === condition.status)
        ?.lastTransitionTime ?? now,
  }));
  return [
    ...new Map([...previous, ...stamped].map((condition) => [condition.type, condition])).values(),
  ];
}

export function lastProviderReport({
  status,
}: {
  status?: { conditions?: ProviderCondition[] };
}): Report | undefined {
  const conditions = status?.conditions?.map(
    (condition) => ({ reason: '', message: '', ...condition }) as Condition,
  );
  const pause = conditions?.find(
    (condition) => condition.type === 'Paused' && condition.status === 'True',
  );
  return pause
    ? { state: 'Paused', reason: pause.reason, message: pause.message }
    : reportFromConditions(conditions);
}

/** The original provider has spelled its finalizers in two ways. */
export const spellingsOf = (finalizer: string): string[] => [finalizer, `${finalizer}/finalizer`];
