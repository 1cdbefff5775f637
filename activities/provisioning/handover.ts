import { clusters, stateOf, type Cluster } from '../../src/api/cluster.ts';
import { provisionedClusters, type ProvisionedCluster } from '../../src/api/provisioned-cluster.ts';
import { awsSettings } from '../../src/domain/claim.ts';
import { Stalled } from '../../src/domain/failures.ts';
import {
  annotations,
  KUBECONFIG_KEY,
  labels,
  ownerKubeconfigName,
  registeredName,
} from '../../src/domain/names.ts';
import { timestamp } from '../../src/domain/status.ts';
import { secretData, secrets } from '../../src/kube/builtin.ts';
import { ONLY_IF_ABSENT } from '../../src/kube/client.ts';
import { ApiError, hasCode, ignoring, retryOnConflict } from '../../src/kube/errors.ts';
import { keyText, type KubeObject, type ObjectKey } from '../../src/kube/objects.ts';
import { isBuilt, provisionedClusterLifecycle } from '../../src/lifecycles/provisioned-cluster.ts';
import type { Ticket } from '../../temporal/contract.ts';
import type { Dependencies } from '../dependencies.ts';
import { forbiddenByHub } from '../hub/refusals.ts';
import { standing } from '../hub/standing.ts';
import { eraseCredentials, readKubeconfig, systemSecretOf } from './credentials.ts';
import { accountOf } from './site.ts';

/** The steps that give a cluster to its owner and to the fleet, and those that take it back. */
export function handoverActivities({ hub }: Dependencies) {
  const read = (ticket: Ticket): Promise<ProvisionedCluster> =>
    standing(hub, provisionedClusterLifecycle, ticket);

  return {
    isHandedOver: async (ticket: Ticket): Promise<boolean> => isBuilt(await read(ticket)),

    /** Marks the cluster as built first: from the moment that its owner can use it, it is never discarded. */
    async publishKubeconfig(ticket: Ticket): Promise<void> {
      const cluster = await retryOnConflict(async () => {
        const live = await read(ticket);
        const metadata = {
          resourceVersion: live.metadata.resourceVersion,
          annotations: { [annotations.builtAt]: timestamp(new Date()) },
        };
        return isBuilt(live) ? live : hub.patch(provisionedClusters, ticket, { metadata });
      });
      const key = ownerKubeconfigOf(cluster);
      const data = secretData({ [KUBECONFIG_KEY]: (await readKubeconfig({ hub, cluster })).text });
      try {
        await hub.create(secrets, { metadata: { ...key, labels: markOf(cluster) }, data });
      } catch (error) {
        if (error instanceof ApiError && error.namespaceIsTerminating) return;
        if (hasCode(error, 403)) throw forbiddenByHub(error);
        if (!hasCode(error, 409)) throw error;
        const updated = await hub
          .patchIf(secrets, key, [testMark(cluster), { op: 'add', path: '/data', value: data }])
          .catch(ignoring(422));
        if (updated) return;
        throw new Stalled(
          'NameTaken',
          `Secret ${keyText(key)} is not Slipway's, so it is left alone; rename it, then run "slipway retry"`,
        );
      }
    },

    /** The claim's approval covers the Cluster's. Returns the Cluster's name. */
    async register(ticket: Ticket): Promise<string> {
      const cluster = await read(ticket);
      const {
        region,
        cloudArea,
        labels: accountLabels,
      } = (await accountOf(hub, cluster)).spec.registration;
      const { name } = memberKeyOf(cluster);
      await retryOnConflict(async () => {
        const existing = await hub.get(clusters, { name });
        if (existing && !isMarked(existing, cluster)) {
          throw new Stalled(
            'NameTaken',
            `another Cluster is named ${name}; an administrator must delete it, then run "slipway retry"`,
          );
        }
        const member: Cluster = await hub.apply(clusters, {
          metadata: {
            name,
            labels: { ...accountLabels, ...markOf(cluster) },
            resourceVersion: existing?.metadata.resourceVersion ?? ONLY_IF_ABSENT,
          },
          spec: {
            id: cluster.spec.id,
            region: region ?? awsSettings(cluster.spec).region,
            cloudArea,
            ownerNamespace: cluster.metadata.namespace,
            secretRef: { name: systemSecretOf(cluster, 'kubeconfig').name, key: KUBECONFIG_KEY },
          },
        });
        if (stateOf(member) !== 'Pending') return;
        const approval = {
          metadata: { resourceVersion: member.metadata.resourceVersion },
          status: { state: 'Approved' },
        };
        await hub.patch(clusters, { name }, approval, 'status');
      });
      return name;
    },

    async unregister(ticket: Ticket): Promise<void> {
      const cluster = await read(ticket);
      const member = await hub.get(clusters, memberKeyOf(cluster));
      if (member && isMarked(member, cluster)) await hub.delete(clusters, member.metadata);
    },

    async eraseCredentials(ticket: Ticket): Promise<void> {
      const cluster = await read(ticket);
      // Slipway may not read Secrets in a team's namespace, so a patch that only tests finds its own.
      const copy = await hub
        .patchIf(secrets, ownerKubeconfigOf(cluster), [testMark(cluster)])
        .catch(ignoring(403, 404, 422));
      if (copy) await hub.delete(secrets, copy.metadata);
      await eraseCredentials({ hub, cluster });
    },
  };
}

const ownerKubeconfigOf = ({ metadata }: ProvisionedCluster): ObjectKey => ({
  namespace: metadata.namespace,
  name: ownerKubeconfigName(metadata.name),
});

const memberKeyOf = ({ metadata }: ProvisionedCluster): ObjectKey => ({
  name: registeredName(metadata.name, metadata.namespace),
});

const markOf = ({ spec }: ProvisionedCluster): Record<string, string> => ({
  [labels.clusterId]: spec.id,
});

const isMarked = ({ metadata }: KubeObject, { spec }: ProvisionedCluster): boolean =>
  metadata.labels?.[labels.clusterId] === spec.id;

const testMark = ({ spec }: ProvisionedCluster): object => ({
  op: 'test',
  path: `/metadata/labels/${labels.clusterId.replace('/', '~1')}`,
  value: spec.id,
});
