import { recordedClusterIdentityOf } from '../../api/cluster-identity.ts';
import { clusters, stateOf, type Cluster } from '../../api/cluster.ts';
import { joinedSecretName, KUBECONFIG_KEY, labels, SYSTEM_NAMESPACE } from '../../api/names.ts';
import { messageOf } from '../../common/failures.ts';
import { waitFor } from '../../common/wait.ts';
import { SERVICE_ACCOUNT_TOKEN } from '../../delivery/content/server-fields.ts';
import { binding } from '../../install/roles.ts';
import {
  namespaces,
  secretData,
  secrets,
  secretText,
  serviceAccounts,
} from '../../kube/builtin.ts';
import { KubeClient } from '../../kube/client.ts';
import { metadataOf } from '../../kube/objects.ts';
import { loadOperatorKubeconfig } from '../../kube/operator-kubeconfig.ts';
import { renderKubeconfig, type InlineEndpoint } from '../../kube/stored-kubeconfig.ts';
import { fetchObservedIdentity } from '../../members/access/endpoints.ts';
import {
  isSameCluster,
  SAME_CLUSTER,
  type ObservedClusterIdentity,
} from '../../members/identity/cluster-identity.ts';
import { recordDecision } from '../approval/record.ts';
import { openHub, type HubOptions } from '../hub/connection.ts';
import { validateDocuments } from '../manifests/validation.ts';
import { print, printError } from '../terminal/output.ts';

interface JoinOptions extends HubOptions {
  from: string;
  fromContext?: string;
  region: string;
  cloudArea?: 'public' | 'private';
  allowNamespaces?: string[];
  approve?: boolean;
}

/** Not named "slipway", because the hub can be its own member, and that ServiceAccount must not become cluster-admin. */
const ACCOUNT = { namespace: SYSTEM_NAMESPACE, name: 'slipway-hub' };

/** Registers a cluster with credentials made for the hub. The operator's own credentials are never stored. */
export async function join(name: string, options: JoinOptions): Promise<void> {
  const { hub } = openHub(options);
  const member = KubeClient.to(
    loadOperatorKubeconfig({ kubeconfig: options.from, context: options.fromContext }).endpoint,
  );
  const failInMember = (error: unknown): never => {
    throw new Error(`cannot join the cluster in ${options.from}: ${messageOf(error)}`);
  };
  const observed = await fetchObservedIdentity(member).catch(failInMember);
  const secretName = joinedSecretName(name);
  const existing = await checkName(hub, name, observed);
  const cluster: Cluster = {
    metadata: { name },
    spec: {
      id: existing?.spec?.id || observed.uid,
      region: options.region,
      cloudArea: options.cloudArea ?? existing?.spec?.cloudArea ?? 'public',
      allowedNamespaces: options.allowNamespaces ?? existing?.spec?.allowedNamespaces,
      secretRef: { name: secretName, key: KUBECONFIG_KEY },
    },
  };
  // Nothing is created in the member until the hub is known to accept the rest.
  await checkCluster(hub, cluster);
  await checkSecretName(hub, secretName);

  const endpoint = await createAccount(member).catch(failInMember);
  await hub.apply(secrets, {
    metadata: {
      namespace: SYSTEM_NAMESPACE,
      name: secretName,
      labels: { [labels.joined]: 'true' },
    },
    data: secretData({ [KUBECONFIG_KEY]: renderKubeconfig(name, endpoint) }),
  });
  const state = stateOf(await hub.apply(clusters, cluster));
  if (state === 'Pending' || state === 'Rejected') {
    if (!options.approve) {
      return print(
        `Cluster ${name} is registered and ${state}. Approve it with: slipway approve cluster/${name}`,
      );
    }
    await recordDecision(hub, { kind: clusters, key: { name } }, { answer: 'Approved' });
  }
  print(`Cluster ${name} is registered and approved`);
}

async function checkCluster(hub: KubeClient, cluster: Cluster): Promise<void> {
  const manifest = { apiVersion: clusters.apiVersion, kind: clusters.kind, ...cluster };
  const [problem] = validateDocuments([manifest]).flatMap(({ problems }) => problems);
  if (problem) throw new Error(`Cluster ${cluster.metadata.name}: ${problem}`);
  await hub.apply(clusters, cluster, { dryRun: true });
}

async function checkSecretName(hub: KubeClient, name: string): Promise<void> {
  const existing = await hub.get(metadataOf(secrets), { namespace: SYSTEM_NAMESPACE, name });
  if (existing && !existing.metadata.labels?.[labels.joined]) {
    throw new Error(
      `Secret ${SYSTEM_NAMESPACE}/${name} exists and was not created by "slipway join", so it will not be overwritten; choose another name for the Cluster`,
    );
  }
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

async function createAccount(member: KubeClient): Promise<InlineEndpoint> {
  await member.apply(namespaces, { metadata: { name: ACCOUNT.namespace } });
  await member.apply(serviceAccounts, { metadata: ACCOUNT });
  await member.applyManifest(
    binding({ kind: 'ClusterRole', metadata: { name: 'cluster-admin' } }, ACCOUNT),
  );
  // A token from the TokenRequest API would expire, and some providers limit its lifetime to a day.
  const metadata = {
    ...ACCOUNT,
    annotations: { 'kubernetes.io/service-account.name': ACCOUNT.name },
  };
  await member.apply(secrets, { metadata, type: SERVICE_ACCOUNT_TOKEN });
  const issued = await waitFor(
    async () => {
      const secret = await member.get(secrets, ACCOUNT);
      return secret?.data?.token ? secret : undefined;
    },
    {
      timeoutMs: 30_000,
      onTimeout: () =>
        new Error(
          'it issued no ServiceAccount token; check that its controller manager is running',
        ),
    },
  );
  const { server, serverName, proxyURL, ca, insecureSkipVerify } = member.endpoint;
  const endpoint = {
    server,
    serverName,
    proxyURL,
    ca: insecureSkipVerify ? secretText(issued, 'ca.crt') : ca,
    credentials: { token: secretText(issued, 'token') },
  };
  // Proves that the new credentials work before they are stored.
  await KubeClient.to(endpoint).get(serviceAccounts, ACCOUNT);
  return endpoint;
}
