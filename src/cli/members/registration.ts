// The Cluster that `slipway join` creates or updates.
import { recordedClusterIdentityOf } from '../../api/cluster-identity.ts';
import { clusters, REFRESH_ANNOTATION, type Cluster } from '../../api/cluster.ts';
import { joinedSecretName, KUBECONFIG_KEY, labels } from '../../api/names.ts';
import { valueAt } from '../../common/json.ts';
import { pollFor, waitFor } from '../../common/wait.ts';
import type { KubeClient } from '../../kube/client.ts';
import {
  isSameCluster,
  SAME_CLUSTER,
  type ObservedClusterIdentity,
} from '../../members/identity/cluster-identity.ts';
import { validateDocuments } from '../manifests/validation.ts';
import { printError } from '../terminal/output.ts';
import type { Undo } from './undo.ts';

/** Longer than the watcher takes, by default, to report that its probes fail. */
const PROBE_TIMEOUT_MS = 75_000;
const REMOVAL_TIMEOUT_MS = 10_000;

export interface ClusterOptions {
  server?: string;
  region: string;
  cloudArea?: 'public' | 'private';
  allowNamespaces?: string[];
}

export interface Registration {
  wanted: Cluster;
  /** Set if the cluster is joining again. */
  existing?: Cluster;
}

/** Fails if the hub would refuse the Cluster. Writes nothing. */
export async function planRegistration(
  hub: KubeClient,
  name: string,
  observed: ObservedClusterIdentity,
  options: ClusterOptions,
): Promise<Registration> {
  const existing = await checkName(hub, name, observed);
  if (existing?.metadata.labels?.[labels.clusterId]) {
    throw new Error(
      `Slipway built Cluster ${name}, and looks after its credentials; to replace them, run "slipway rotate cluster/${name}"`,
    );
  }
  if (existing?.metadata.deletionTimestamp) {
    throw new Error(`Cluster ${name} is being deleted; wait until it is gone`);
  }
  const spec = existing?.spec;
  const recorded = existing && recordedClusterIdentityOf(existing);
  // The hub may have an address of its own for the cluster, but that does not lead to a replacement.
  const keptServer = recorded && !isSameCluster(recorded, observed) ? undefined : spec?.apiServer;
  const wanted: Cluster = {
    metadata: { name },
    spec: {
      id: spec?.id || observed.uid,
      region: options.region,
      cloudArea: options.cloudArea ?? spec?.cloudArea ?? 'public',
      allowedNamespaces: options.allowNamespaces ?? spec?.allowedNamespaces,
      apiServer: options.server || keptServer || undefined,
      secretRef: { name: joinedSecretName(name), key: KUBECONFIG_KEY },
    },
  };
  const manifest = { apiVersion: clusters.apiVersion, kind: clusters.kind, ...wanted };
  const [problem] = validateDocuments([manifest]).flatMap(({ problems }) => problems);
  if (problem) throw new Error(`Cluster ${name}: ${problem}`);
  await writeCluster(hub, { wanted, existing }, { dryRun: true });
  return { wanted, existing };
}

/** An existing Cluster is patched, because an apply cannot remove the inline credentials that someone else has set. */
const writeCluster = (
  hub: KubeClient,
  { wanted, existing }: Registration,
  options?: { dryRun: boolean },
): Promise<Cluster> =>
  existing
    ? hub.patch(clusters, wanted.metadata, patchTo(wanted), undefined, options)
    : hub.apply(clusters, wanted, options);

const JOINED_FIELDS = ['id', 'region', 'cloudArea', 'allowedNamespaces', 'apiServer', 'secretRef'];
const INLINE_FIELDS = ['caData', 'certData', 'keyData', 'token'];

function patchTo({ spec }: Cluster): object {
  const fields = [...JOINED_FIELDS, ...INLINE_FIELDS];
  return { spec: Object.fromEntries(fields.map((field) => [field, valueAt(spec, field) ?? null])) };
}

export function register(
  hub: KubeClient,
  registration: Registration,
  undo: Undo,
): Promise<Cluster> {
  const { wanted, existing } = registration;
  const read = (): Promise<Cluster | undefined> => hub.get(clusters, wanted.metadata);
  undo.add(`Cluster ${wanted.metadata.name}`, async () => {
    const live = await read();
    if (!live || live.metadata.generation === existing?.metadata.generation) return;
    if (existing) return hub.patch(clusters, wanted.metadata, patchTo(existing));
    await hub.delete(clusters, live.metadata);
    return pollFor(async () => !(await read()), { timeoutMs: REMOVAL_TIMEOUT_MS });
  });
  return writeCluster(hub, registration);
}

/** Fails unless the hub reaches the member after `written` was stored. */
export async function untilProbed(
  hub: KubeClient,
  written: Cluster,
  signal: AbortSignal,
): Promise<void> {
  const advice = 'check --server and --certificate-authority';
  let earlier = written.status;
  const hasAnswered = async (): Promise<boolean> => {
    // A probe that finds nothing new is recorded only on request.
    await hub.patch(clusters, written.metadata, {
      metadata: { annotations: { [REFRESH_ANNOTATION]: new Date().toISOString() } },
    });
    const { status } = (await hub.get(clusters, written.metadata)) ?? {};
    if (status?.probeError && status.probeError !== earlier?.probeError) {
      throw new Error(`the hub's probes fail too: ${status.probeError}; ${advice}`);
    }
    // Until the hub has seen the write, an answer may be to a probe of the old address.
    if (earlier?.lastKeepAliveTime && earlier.observedGeneration !== written.metadata.generation) {
      earlier = status;
    }
    // The first probe that fails also moves the time, to that of the old address's last answer.
    return !status?.silentSince && status?.lastKeepAliveTime !== earlier?.lastKeepAliveTime;
  };
  await waitFor(hasAnswered, {
    signal,
    intervalMs: 1000,
    timeoutMs: PROBE_TIMEOUT_MS,
    onTimeout: () =>
      new Error(`the hub has not reached it either; ${advice}, and that the watcher is running`),
  });
}

/** Fails if the name belongs to another cluster. Returns the existing Cluster if the same cluster is joining again. */
async function checkName(
  hub: KubeClient,
  name: string,
  observed: ObservedClusterIdentity,
): Promise<Cluster | undefined> {
  if (!(await hub.discover(clusters))) {
    throw new Error('the hub does not serve Clusters; run "slipway install" first');
  }
  const fleet = await hub.list(clusters);
  const existing = fleet.find(({ metadata }) => metadata.name === name);
  const hasSameId = ({ spec }: Cluster): boolean =>
    observed.uid !== undefined && spec?.id === observed.uid;
  const isThisCluster = (cluster: Cluster): boolean => {
    const identity = recordedClusterIdentityOf(cluster);
    return identity ? isSameCluster(identity, observed) : hasSameId(cluster);
  };
  if (existing && !isThisCluster(existing) && !hasSameId(existing)) {
    throw new Error(
      `the name ${name} is taken by another cluster; choose another name, or if this cluster replaces that one, first set spec.id of Cluster ${name} to ${observed.uid ?? 'the UID of its kube-system namespace'}`,
    );
  }
  const otherName = fleet.find(
    (cluster) =>
      cluster !== existing &&
      isThisCluster(cluster) &&
      cluster.status?.identityConflict?.reason !== SAME_CLUSTER,
  )?.metadata.name;
  if (otherName) {
    printError(
      `This cluster is already registered as ${otherName}. Cluster ${name} will stall, and nothing will be delivered to it, until you delete Cluster ${otherName}.`,
    );
  }
  return existing;
}
