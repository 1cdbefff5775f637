import { identityOf } from '../../api/cluster-identity.ts';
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
import { fetchFingerprint } from '../../members/access/member-clients.ts';
import {
  isSameCluster,
  SAME_CLUSTER,
  type Fingerprint,
} from '../../members/identity/cluster-identity.ts';
import { openHub, type HubOptions } from '../hub/connection.ts';
import { validateDocuments } from '../manifests/validation.ts';
import { complain, say } from '../terminal/output.ts';

interface JoinOptions extends HubOptions {
  from: string;
  fromContext?: string;
  region: string;
  cloudArea?: 'public' | 'private';
  allowNamespaces?: string[];
  approve?: boolean;
}

/** Not "slipway": the hub can be its own member, and its account there must keep its few rights. */
const ACCOUNT = { namespace: SYSTEM_NAMESPACE, name: 'slipway-hub' };

/** Registers a cluster with credentials made for the hub. The operator's own are never stored. */
export async function join(name: string, options: JoinOptions): Promise<void> {
  const { hub } = openHub(options);
  const member = KubeClient.to(
    loadOperatorKubeconfig({ kubeconfig: options.from, context: options.fromContext }).endpoint,
  );
  const inMember = (error: unknown): never => {
    throw new Error(`cannot join the cluster in ${options.from}: ${messageOf(error)}`);
  };
  const seen = await fetchFingerprint(member).catch(inMember);
  const secretName = joinedSecretName(name);
  const existing = await checkName(hub, name, seen);
  const cluster: Cluster = {
    metadata: { name },
    spec: {
      id: existing?.spec?.id || seen.uid,
      region: options.region,
      cloudArea: options.cloudArea ?? existing?.spec?.cloudArea ?? 'public',
      allowedNamespaces: options.allowNamespaces ?? existing?.spec?.allowedNamespaces,
      secretRef: { name: secretName, key: KUBECONFIG_KEY },
    },
  };
  // Whatever the hub would refuse is found before anything is made in the member.
  const [problem] =
    validateDocuments([{ apiVersion: clusters.apiVersion, kind: clusters.kind, ...cluster }])[0]
      ?.problems ?? [];
  if (problem) throw new Error(`Cluster ${name}: ${problem}`);
  await hub.apply(clusters, cluster, { dryRun: true });
  const taken = await hub.get(metadataOf(secrets), {
    namespace: SYSTEM_NAMESPACE,
    name: secretName,
  });
  if (taken && !taken.metadata.labels?.[labels.joined]) {
    throw new Error(
      `Secret ${SYSTEM_NAMESPACE}/${secretName} was not made by slipway join, so it is left alone; choose another name`,
    );
  }

  const endpoint = await createAccount(member).catch(inMember);
  await hub.apply(secrets, {
    metadata: {
      namespace: SYSTEM_NAMESPACE,
      name: secretName,
      labels: { [labels.joined]: 'true' },
    },
    data: secretData({ [KUBECONFIG_KEY]: renderKubeconfig(name, endpoint) }),
  });
  const state = stateOf(await hub.apply(clusters, cluster));
  const needsApproval = state === 'Pending' || state === 'Rejected';
  if (needsApproval && options.approve) {
    await hub.patch(clusters, { name }, { status: { state: 'Approved' } }, 'status');
  }
  say(
    needsApproval && !options.approve
      ? `Cluster ${name} is registered and ${state}. Approve it with: slipway approve cluster/${name}`
      : `Cluster ${name} is registered and approved`,
  );
}

/** The Cluster of this name, if it is the same cluster joining again. */
async function checkName(
  hub: KubeClient,
  name: string,
  seen: Fingerprint,
): Promise<Cluster | undefined> {
  if (!(await hub.discover(clusters))) {
    throw new Error('the hub does not serve Clusters; run "slipway install" first');
  }
  const fleet = await hub.list(clusters);
  const existing = fleet.find(({ metadata }) => metadata.name === name);
  const hasItsId = ({ spec }: Cluster): boolean => seen.uid !== undefined && spec?.id === seen.uid;
  const standsForIt = (cluster: Cluster): boolean => {
    const identity = identityOf(cluster);
    return identity ? isSameCluster(identity, seen) : hasItsId(cluster);
  };
  if (existing && !standsForIt(existing) && !hasItsId(existing)) {
    throw new Error(
      `the name ${name} is taken by another cluster; choose another name, or if this cluster replaces that one, first set spec.id of Cluster ${name} to ${seen.uid ?? 'the UID of its kube-system namespace'}`,
    );
  }
  const first = fleet.find(
    (cluster) =>
      cluster !== existing &&
      standsForIt(cluster) &&
      cluster.status?.identityConflict?.reason !== SAME_CLUSTER,
  )?.metadata.name;
  if (first) {
    complain(
      `This cluster is already registered as ${first}. Cluster ${name} will stall, and nothing will be sent under that name, until you delete Cluster ${first}.`,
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
  // A token from the TokenRequest API would expire, and some providers cap that at a day.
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
        new Error('it issued no service-account token; check that its controller manager runs'),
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
  await KubeClient.to(endpoint).get(serviceAccounts, ACCOUNT);
  return endpoint;
}
