import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { applications } from '../../../src/api/application.ts';
import { cloudAccounts } from '../../../src/api/cloud-account.ts';
import { clusterClaims } from '../../../src/api/cluster-claim.ts';
import { clusters } from '../../../src/api/cluster.ts';
import { distributions } from '../../../src/api/distribution.ts';
import { harvesterClusters } from '../../../src/api/harvester-cluster.ts';
import { harvesterMachines } from '../../../src/api/harvester-machine.ts';
import { validateDocuments } from '../../../src/cli/manifests/validation.ts';
import { merged } from '../../../src/common/json.ts';
import { crdOf } from '../../../src/install/crd.ts';
import { clusterRoleBindings, crds, secrets } from '../../../src/kube/builtin.ts';
import { KubeClient } from '../../../src/kube/client.ts';
import { parseStoredKubeconfig } from '../../../src/kube/stored-kubeconfig.ts';
import { parseDocuments } from '../../../src/kube/yaml.ts';
import { projectPath } from '../../support/cli.ts';
import { undistribute } from '../../support/distributions.ts';
import { machineSpec } from '../../support/harvester.ts';
import {
  eventually,
  folder,
  hub,
  kubectl,
  members,
  newNamespace,
  refusalOf,
  slipway,
  slipwayOk,
  untilStatus,
} from '../../support/sandbox.ts';

const manifestOf =
  ({ apiVersion, kind }, base) =>
  (spec) => ({ apiVersion, kind, metadata: { name: 'sample' }, spec: merged(base, spec) });
const claim = manifestOf(clusterClaims, {
  clusterName: 'dev',
  version: 'v1.34.3',
  provider: 'AWS',
  masterNum: 1,
  workerNum: 1,
});
const cluster = manifestOf(clusters, {});
const distribution = manifestOf(distributions, {
  resource: { apiVersion: 'v1', kind: 'ConfigMap' },
  targets: {},
});
const application = manifestOf(applications, {
  environment: 'dev',
  regions: ['east'],
  template: { apiVersion: 'apps/v1', kind: 'Deployment' },
});
const account = manifestOf(cloudAccounts, {
  provider: 'AWS',
  images: [{ version: 'v1.34.3', id: 'ami-1' }],
});

const harvesterCluster = manifestOf(harvesterClusters, {
  identitySecret: { namespace: 'default', name: 'harvester' },
  targetNamespace: 'vms',
  loadBalancerConfig: { ipamType: 'dhcp' },
});
const harvesterMachine = manifestOf(harvesterMachines, machineSpec());

describe('the hub and slipway validate agree', () => {
  test.each([
    [claim({ masterNum: 2 }), 'cannot be an even number'],
    [claim({ workerNum: 0 }), 'workerNum'],
    [claim({ workerNum: 501 }), '500'],
    [claim({ version: '1.34' }), 'such as v1.34.3'],
    [claim({ version: 'v1x2y3junk' }), 'such as v1.34.3'],
    [claim({ clusterName: 'Dev' }), 'lower-case'],
    [claim({ clusterName: 'a'.repeat(48) }), '47'],
    [claim({ providerAwsSpec: { region: 'us-east-1a' } }), 'must be an AWS region'],
    [claim({ masterNumber: 3 }), 'masterNumber'],
    [cluster({ apiServer: 'http://plain.example' }), 'must be a URL'],
    [cluster({ certData: 'YQ==' }), 'go together'],
    [cluster({ token: 'YQ==', secretRef: { name: 'edge' } }), 'not both'],
    [cluster({ token: 'not base64' }), 'token'],
    [cluster({ allowedNamespaces: ['team-*'] }), 'or "*" for all'],
    [
      distribution({ targets: { includedClusters: { list: [{ name: 'member-*' }] } } }),
      'must be the name of an object',
    ],
    [distribution({ resource: { kind: '' } }), 'kind'],
    [distribution({ rollout: { stages: [{ name: 'a' }, { name: 'b' }] } }), 'put it last'],
    [
      distribution({ rollout: { stages: [{ name: 'a', clusters: {} }, { name: 'a' }] } }),
      'the same name',
    ],
    [
      distribution({ rollout: { stages: [{ name: 'a', maxConcurrent: 0 }] } }),
      'a whole number from 1',
    ],
    [distribution({ rollout: { maxFailures: '2' } }), 'without quotes'],
    [distribution({ overrides: [{ clusters: {} }] }), 'exactly one of patch and jsonPatch'],
    [
      distribution({
        overrides: [{ clusters: { matchExpressions: [{ key: 'a', operator: 'In' }] }, patch: {} }],
      }),
      'need values',
    ],
    [application({ replicas: -1 }), 'replicas'],
    [application({ environment: 'pre' }), 'staging'],
    [application({ traits: [{ kind: 'service' }, { kind: 'service' }] }), 'the same kind'],
    [application({ tolerations: [{ effect: 'NoSchedule' }] }), 'matches nothing'],
    [application({ placement: { weights: [] } }), 'DivideByWeight'],
    [account({ images: [{ version: 'v1.33.4' }] }), 'exactly one of id and name'],
    [account({ addons: [{ name: 'cni' }] }), 'exactly one of manifest and secretRef'],
    [account({ aws: { allowedCIDRs: ['10.0.0.1/16'] } }), 'starts at its first address'],
    [account({ aws: { network: { cidr: '10.0.0.0/26' } } }), 'between /16 and /23'],
    [
      account({
        aws: { network: { existingVPC: { id: 'vpc-1', privateSubnetIDs: ['subnet-1'] } } },
      }),
      'publicSubnetIDs',
    ],
    [account({ aws: { network: { balancerScheme: 'internal' } } }), 'set existingVPC'],
    [
      account({ provider: 'vSphere', images: undefined }),
      'needs vsphere.server and credentialsSecretRef',
    ],
    [account({ provider: 'Harvester' }), 'only AWS has image ids'],
    [account({ images: undefined }), 'at least one entry in images'],
    [account({ vsphere: { server: 'https://vcenter.example/sdk' } }), 'must be a host name'],
    [account({ vsphere: { server: 'vcenter.example', thumbprint: 'AB:CD' } }), 'SHA-256 or SHA-1'],
    [harvesterCluster({ identitySecret: { name: '' } }), 'needs a namespace and a name'],
    [harvesterCluster({ targetNamespace: '' }), 'the name of a namespace'],
    [harvesterCluster({ loadBalancerConfig: { ipamType: 'pool' } }), 'ipPoolRef or ipPool'],
    [
      harvesterCluster({
        loadBalancerConfig: {
          listeners: [{ name: 'api-server', port: 80, backendPort: 80, protocol: 'TCP' }],
        },
      }),
      'built-in listener',
    ],
    [harvesterMachine({ cpu: 0 }), 'cpu must be 1 or more'],
    [harvesterMachine({ memory: '4GB' }), 'such as 8Gi'],
    [harvesterMachine({ memory: '4096' }), 'with its unit'],
    [harvesterMachine({ sshKeyPair: '' }), 'must not be empty'],
    [
      harvesterMachine({ volumes: [{ volumeType: 'storageClass', storageClass: 'fast' }] }),
      'and a volumeSize',
    ],
    [
      harvesterMachine({
        volumes: [1, 1].map((bootOrder) => ({ volumeType: 'image', imageName: 'a', bootOrder })),
      }),
      'same bootOrder',
    ],
    [account({ machines: { files: [{ path: 'relative', content: '' }] } }), 'absolute path'],
  ])('in refusing $0.kind for "$1"', async (manifest, cause) => {
    expect((await refusalOf(manifest))?.replaceAll('\\"', '"')).toContain(cause);
    expect(validateDocuments([manifest])[0].problems.join()).toContain(cause);
  });

  test.each([
    claim({ providerAwsSpec: { region: 'us-gov-west-1', masterType: '' } }),
    cluster({}),
    distribution({}),
    application({}),
    account({}),
    harvesterCluster({}),
    harvesterMachine({}),
  ])('in accepting a minimal $kind', async (manifest) => {
    expect(await refusalOf(manifest)).toBeUndefined();
    expect(validateDocuments([manifest])[0].problems).toEqual([]);
  });

  test('in accepting every example', async () => {
    expect(await slipwayOk('validate', '-f', projectPath('examples'))).toContain(
      'ClusterClaim/dev is valid',
    );
    expect(
      await kubectl(['apply', '--dry-run=server', '-f', projectPath('examples')]),
    ).toMatchObject({ status: 0, stderr: '' });
  });
});

test('the example Distributions become Ready on a sandbox', async () => {
  for (const file of readdirSync(projectPath('examples')).filter((name) =>
    name.startsWith('distribution'),
  )) {
    const applied = await hub.applyManifest(
      parseDocuments(readFileSync(projectPath(`examples/${file}`), 'utf8'), file)[0],
    );
    await untilStatus(distributions, applied, { phase: 'Ready' });
    await undistribute(applied);
  }
});

test("install can be repeated, and leaves another product's API group off unless told", async () => {
  const other = members['member-2'];
  const install = (...flags) =>
    slipway('install', '--kubeconfig', folder.path('members/member-2.kubeconfig'), ...flags);
  const theirs = await other.applyManifest({
    ...crdOf(clusters),
    metadata: { name: 'clusters.rocket.hextech.io' },
  });
  onTestFinished(async () => {
    for (const { metadata } of await other.list(crds, {
      labelSelector: 'app.kubernetes.io/managed-by=slipway',
    })) {
      await other.delete(crds, metadata);
    }
  });

  expect(await install()).toMatchObject({
    status: 0,
    stderr: expect.stringContaining('Did not install rocket.hextech.io'),
  });
  expect((await other.get(crds, theirs.metadata)).metadata.labels).toBeUndefined();
  expect(await other.discover(distributions)).toBeUndefined();
  expect(await other.discover(clusterClaims)).toBeDefined();

  expect(await install('--overwrite-foreign-crds')).toMatchObject({ status: 0, stderr: '' });
  expect(await other.discover(distributions)).toBeDefined();

  const mayReadSecrets = async () => {
    const user = 'system:serviceaccount:slipway-system:slipway';
    const body = {
      spec: {
        user,
        resourceAttributes: { namespace: 'default', verb: 'get', resource: 'secrets' },
      },
    };
    return (
      await other.send({
        method: 'POST',
        path: '/apis/authorization.k8s.io/v1/subjectaccessreviews',
        body,
      })
    ).status.allowed;
  };
  expect(await mayReadSecrets(), "a team's Secrets are read only on request").toBe(false);
  onTestFinished(() => other.delete(clusterRoleBindings, { name: 'slipway-cluster-api' }));
  await install('--cluster-api');
  await eventually(async () => expect(await mayReadSecrets()).toBe(true));
});

test("Slipway's own account cannot change a team's Secrets", async () => {
  const own = KubeClient.to(
    parseStoredKubeconfig(folder.read('state/slipway.kubeconfig'), 'the sandbox'),
  );
  const metadata = { namespace: await newNamespace(), name: 'theirs-kubeconfig' };
  await hub.create(secrets, { metadata });
  const attempts = [
    () => own.patch(secrets, metadata, {}),
    () => own.patch(secrets, metadata, { metadata: { labels: { 'slipway.dev/cluster-id': 'x' } } }),
    () => own.delete(secrets, metadata),
    () => own.create(secrets, { metadata: { ...metadata, name: 'other' } }),
    () => own.patch(cloudAccounts, { name: 'aws' }, {}),
  ];
  for (const attempt of attempts) await expect(attempt()).rejects.toMatchObject({ code: 403 });
});
