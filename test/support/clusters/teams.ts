// A team is a namespace with an account of its own on one platform, whose calls pass through a gate.
import { expect, onTestFinished } from 'vitest';
import { cloudAccounts } from '../../../src/api/cloud-account.ts';
import { clusterClaims } from '../../../src/api/cluster-claim.ts';
import { harvesterClusterTemplates } from '../../../src/api/harvester-cluster.ts';
import { harvesterMachineTemplates } from '../../../src/api/harvester-machine.ts';
import { provisionedClusters } from '../../../src/api/provisioned-cluster.ts';
import { merged } from '../../../src/common/json.ts';
import { secretData, secrets } from '../../../src/kube/builtin.ts';
import { VCENTER_LOGIN } from '../../../src/sandbox/platforms/vsphere.ts';
import { countAwsResources, madeSince, REGION, startAwsGate } from '../providers/aws.ts';
import { createVmFolder, startVcenterGate } from '../providers/vsphere.ts';
import { hub, newNamespace } from '../sandbox/sandbox.ts';
import { deleteCluster } from './claims.ts';

/** Each test process takes addresses from a range of its own. */
let addressesGiven = 0;
export const freeAddress = () =>
  `198.19.${200 + Number(process.env.VITEST_POOL_ID)}.${++addressesGiven}`;

export const PLATFORMS = {
  async AWS() {
    const gate = await startAwsGate();
    return {
      gate,
      account: { aws: { endpoint: gate.url } },
      claim: () => ({ providerAwsSpec: { region: REGION } }),
    };
  },

  async vSphere(namespace) {
    const gate = await startVcenterGate();
    return {
      gate,
      vmFolder: await createVmFolder(namespace),
      credentials: VCENTER_LOGIN,
      account: { vsphere: { server: gate.address, thumbprint: gate.certificate.fingerprint256 } },
      claim: () => ({
        providerVsphereSpec: { vcenterKcpIp: freeAddress(), vcenterFolder: namespace },
      }),
    };
  },

  async Harvester(namespace) {
    // Imported late, because the module fails to load in a sandbox that has no Harvester.
    const { machineSpec, startHarvesterGate } = await import('../providers/harvester.ts');
    const gate = await startHarvesterGate();
    const metadata = { namespace, name: 'own' };
    const cluster = {
      identitySecret: { namespace: 'slipway-system', name: namespace },
      targetNamespace: namespace,
      loadBalancerConfig: { ipamType: 'dhcp' },
    };
    await hub.create(harvesterClusterTemplates, {
      metadata,
      spec: { template: { spec: cluster } },
    });
    await hub.create(harvesterMachineTemplates, {
      metadata,
      spec: { template: { spec: machineSpec() } },
    });
    return {
      gate,
      credentials: { kubeconfig: gate.kubeconfig },
      claim: () => ({
        providerHarvesterSpec: {
          clusterTemplate: 'own',
          masterTemplate: 'own',
          workerTemplate: 'own',
        },
      }),
      editTemplate: (kind, spec) => hub.patch(kind, metadata, { spec: { template: { spec } } }),
    };
  },
};

export async function newTeam(accountSpec = {}, provider = 'AWS') {
  const namespace = await newNamespace();
  const { spec: shared } = await hub.get(cloudAccounts, { name: provider.toLowerCase() });
  const {
    account: access,
    credentials,
    claim: platformSpec,
    ...platform
  } = await PLATFORMS[provider](namespace);
  const storeCredentials = (texts) =>
    hub.apply(secrets, {
      metadata: { namespace: 'slipway-system', name: namespace },
      data: secretData(texts),
    });
  if (credentials) await storeCredentials(credentials);
  const own = {
    ...merged(shared, access),
    allowedNamespaces: [namespace],
    ...(credentials && { credentialsSecretRef: { name: namespace } }),
  };
  const account = await hub.create(cloudAccounts, {
    metadata: { name: namespace },
    spec: merged(own, accountSpec),
  });
  const claimSpec = (more) =>
    merged(
      {
        clusterName: 'dev',
        version: 'v1.34.3',
        provider,
        masterNum: 1,
        workerNum: 1,
        accountName: namespace,
        ...platformSpec(),
      },
      more,
    );
  return {
    ...platform,
    namespace,
    account,
    claimSpec,
    storeCredentials,
    /** Makes a team on Harvester use the account's images, so that it can claim any version. */
    async useAccountImages() {
      const images = account.spec.images.map(({ version, name }) => ({
        version,
        name: `default/${name}`,
      }));
      await hub.patch(cloudAccounts, account.metadata, { spec: { images } });
      await platform.editTemplate(harvesterMachineTemplates, {
        volumes: [{ volumeType: 'image' }],
      });
    },
    editAccount: (spec) => hub.patch(cloudAccounts, account.metadata, { spec }),
    claim: (more, { name = 'request', client = hub } = {}) =>
      client.create(clusterClaims, { metadata: { namespace, name }, spec: claimSpec(more) }),
    /** Removes the team's clusters and its account, so that later tests find the fleet unchanged. */
    async cleanUp() {
      for (const cluster of await hub.list(provisionedClusters, { namespace })) {
        await deleteCluster(cluster);
      }
      await hub.delete(cloudAccounts, account.metadata);
      platform.gate.close();
    },
  };
}

/** A team whose clusters and account are removed when the test ends. */
export async function newTeamForTest(accountSpec, provider) {
  const team = await newTeam(accountSpec, provider);
  onTestFinished(() => team.cleanUp());
  return team;
}

/** A team on AWS, and the count of resources `before` the test. The test fails if cleaning up leaves more than that. */
export async function newTeamWithLeakCheck() {
  const team = await newTeam();
  const before = await countAwsResources();
  onTestFinished(async () => {
    await team.cleanUp();
    expect(await madeSince(before)).toEqual({});
  });
  return { team, before };
}
