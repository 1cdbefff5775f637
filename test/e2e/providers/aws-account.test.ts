// A cluster's whole life in an account that has only what `slipway account init aws` prints. The gate
// refuses every call that the deployed policy does not allow. The tests share the cluster, and run in order.
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { cloudAccounts } from '../../../src/api/cloud-account.ts';
import { clusterClaims } from '../../../src/api/cluster-claim.ts';
import { provisionedClusters } from '../../../src/api/provisioned-cluster.ts';
import { configMaps, nodes, secretData, secrets } from '../../../src/kube/builtin.ts';
import { parseDocuments } from '../../../src/kube/yaml.ts';
import { connectToCluster } from '../../support/clusters/built-clusters.ts';
import { decide, deleteCluster, untilBuilt } from '../../support/clusters/claims.ts';
import {
  awsError,
  countAwsResources,
  createControllerBalancer,
  ec2,
  fetchGroup,
  fetchInstances,
  iam,
  madeSince,
  REGION,
  secretsManager,
  startAwsGate,
  tagged,
} from '../../support/providers/aws.ts';
import { iamRequestsOf } from '../../support/providers/iam-requests.ts';
import { isAllowed, statementsFor } from '../../support/providers/iam.ts';
import {
  eventually,
  folder,
  hub,
  newNamespace,
  slipway,
  slipwayOk,
  unique,
} from '../../support/sandbox/sandbox.ts';
import { startHelmRepository } from '../../support/sources/servers.ts';

const [OLD, NEW] = ['v1.33.4', 'v1.34.3'];
const LONG_AGO = '2020-01-01T00:00:00Z';

const STORAGE_KEY = {
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { namespace: 'kube-system', name: 'aws-secret' },
};

/** Like the real cloud controller's chart, it is on the host's network only if its values ask for that. */
const STAND_IN_TEMPLATE = `apiVersion: apps/v1
kind: DaemonSet
metadata: { name: {{ .Chart.Name }} }
spec:
  selector: { matchLabels: { name: {{ .Chart.Name }} } }
  template:
    metadata: { labels: { name: {{ .Chart.Name }} } }
    spec:
      hostNetwork: {{ or .Values.hostNetworking (eq .Chart.Name "cilium") }}
      containers: [{ name: main, image: 'example.invalid/addon:1', args: {{ toJson .Values.args }} }]
`;

/** The real repositories must never be asked, so each chart of the account is replaced before it reaches the hub. */
async function withStandInCharts(account, charts) {
  for (const { source } of account.spec.addons.filter((addon) => addon.source)) {
    const { chart: name, version } = source.helm;
    await charts.publish({
      'Chart.yaml': JSON.stringify({ apiVersion: 'v2', name, version }),
      'templates/daemon.yaml': STAND_IN_TEMPLATE,
    });
    source.helm.repo = charts.url;
  }
  return account;
}

/** The SDK's client for CloudFormation is no dependency of Slipway. moto tells the service from the signature's scope. */
async function createStack(StackName, TemplateBody) {
  const answer = await fetch(folder.info.aws.endpoint, {
    method: 'POST',
    headers: {
      authorization: `AWS4-HMAC-SHA256 Credential=sandbox/20260101/${REGION}/cloudformation/aws4_request, SignedHeaders=host, Signature=0`,
    },
    body: new URLSearchParams({
      Action: 'CreateStack',
      Version: '2010-05-15',
      'Capabilities.member.1': 'CAPABILITY_NAMED_IAM',
      StackName,
      TemplateBody,
    }),
  });
  expect(answer.status, await answer.text()).toBe(200);
}

async function fetchPolicyOf(UserName) {
  const { AttachedPolicies } = await iam.listAttachedUserPolicies({ UserName });
  expect(AttachedPolicies).toHaveLength(1);
  const { PolicyVersion } = await iam.getPolicyVersion({
    PolicyArn: AttachedPolicies[0].PolicyArn,
    VersionId: 'v1',
  });
  return JSON.parse(decodeURIComponent(PolicyVersion.Document));
}

describe('an account from "slipway account init aws"', () => {
  const directory = mkdtempSync(join(tmpdir(), 'slipway-account-'));
  const imageOS = unique('ubuntu-24.04');
  const refused = [];
  const used = new Set();
  let namespace, name, gate, charts, policy, accessKey, before, dev;

  async function authorize(call) {
    for (const [action, resource] of await iamRequestsOf(call)) {
      if (call.accessKey !== accessKey || !isAllowed([policy], {}, action, [resource])) {
        refused.push(`${action} on ${resource.arn}`);
        return awsError('UnauthorizedOperation', 403);
      }
      for (const { Sid } of statementsFor([policy], action, resource)) used.add(`${Sid} ${action}`);
    }
    return undefined;
  }

  const storeSecret = (secretName, texts) =>
    hub.create(secrets, {
      metadata: { namespace: 'slipway-system', name: secretName },
      data: secretData(texts),
    });

  beforeAll(async () => {
    namespace = await newNamespace();
    name = `aws-${namespace}`;
    gate = await startAwsGate({ authorize });
    charts = await startHelmRepository();
    for (const code of ['L-F678F1CE', 'L-A4707A72', 'L-0263D0A3', 'L-FE5A380F', 'L-1216C47A']) {
      gate.quotas[code] = 1000;
    }
    before = await countAwsResources();
  });
  afterEach(() => expect(refused).toEqual([]));
  afterAll(async () => {
    for (const cluster of await hub.list(provisionedClusters, { namespace })) {
      await deleteCluster(cluster);
    }
    await hub.delete(cloudAccounts, { name });
    gate.close();
    await charts[Symbol.asyncDispose]();
    rmSync(directory, { recursive: true });
  });

  test('the template deploys, and the hub takes the account', async () => {
    const commands = await slipwayOk(
      ...`account init aws -n ${namespace} --kubernetes-version ${OLD},${NEW} --image-os ${imageOS}`.split(
        ' ',
      ),
      `--to=${directory}`,
      `--endpoint-url=${gate.url}`,
      `--api-proxy-url=${folder.info.proxyURL}`,
    );
    const argumentOf = (flag) => new RegExp(`${flag} (\\S+)`).exec(commands)[1];
    await createStack(
      argumentOf('--stack-name'),
      readFileSync(argumentOf('--template-file'), 'utf8'),
    );

    const UserName = argumentOf('--user-name');
    policy = await fetchPolicyOf(UserName);
    const { AccessKey } = await iam.createAccessKey({ UserName });
    accessKey = AccessKey.AccessKeyId;
    await storeSecret(argumentOf('secret generic'), {
      AWS_ACCESS_KEY_ID: accessKey,
      AWS_SECRET_ACCESS_KEY: AccessKey.SecretAccessKey,
    });
    expect(commands).toContain(`secret generic ${name}-storage-key --from-file=manifest.yaml=`);
    await storeSecret(`${name}-storage-key`, { 'manifest.yaml': JSON.stringify(STORAGE_KEY) });
    const [account] = parseDocuments(readFileSync(argumentOf('apply -f'), 'utf8'), 'the account');
    await hub.create(cloudAccounts, await withStandInCharts(account, charts));
  });

  test("a cluster is built from image-builder's AMI, and scaled", async () => {
    for (const version of [OLD, NEW]) {
      await ec2.registerImage({
        Name: `capa-ami-${imageOS}-${version}-1778395590`,
        Architecture: 'x86_64',
        RootDeviceName: '/dev/sda1',
      });
    }
    await ec2.createKeyPair({ KeyName: namespace });
    // As if an earlier attempt had stored the boot data.
    void gate.next('CreateSecret', async (forward, { Name, Tags, SecretBinary }) => {
      await secretsManager.createSecret({
        Name,
        Tags,
        SecretBinary: Buffer.from(SecretBinary, 'base64'),
      });
      return forward();
    });
    const claim = await hub.create(clusterClaims, {
      metadata: { namespace, name: 'dev' },
      spec: {
        clusterName: 'dev',
        version: OLD,
        provider: 'AWS',
        accountName: name,
        masterNum: 1,
        workerNum: 1,
        providerAwsSpec: { region: REGION, sshKey: namespace },
      },
    });
    await decide(claim, 'Approved');
    dev = await connectToCluster(await untilBuilt(claim));
    await dev.edit({ workerNum: 2 });
    await dev.expectSettled({ version: OLD, masterNum: 1, workerNum: 2 });
  });

  test('a pool gets a spot instance', async () => {
    await dev.update({ updatedWorkerPools: [{ name: 'cheap', replicas: 1, aws: { spot: true } }] });
    expect((await dev.machines()).filter(({ pool }) => pool)).toMatchObject([{ phase: 'Joined' }]);
    await dev.update({ updatedWorkerPools: [{ name: 'cheap', remove: true }] });
  });

  test('a dead machine keeps its console output, and its volumes are released once it is destroyed', async () => {
    const [{ name: machine, nodeName }] = await dev.machines('worker');
    const fetchTaints = async () =>
      (await dev.owner.get(nodes, { name: nodeName })).spec.taints?.map(({ key }) => key) ?? [];
    const setStatus = (status) => dev.owner.patch(nodes, { name: nodeName }, { status }, 'status');
    const printOutput = () => slipway('console-output', 'provisionedcluster/dev', '-n', namespace);
    expect((await printOutput()).stderr).toContain('has no console output');

    const destroyed = gate.next('TerminateInstances', async (forward) => {
      expect(await fetchTaints()).not.toContain('node.kubernetes.io/out-of-service');
      return forward();
    });
    await setStatus({
      conditions: [{ type: 'Ready', status: 'False', lastTransitionTime: LONG_AGO }],
      volumesAttached: [{ name: 'kubernetes.io/csi/ebs.csi.aws.com^vol-1', devicePath: '' }],
    });
    await destroyed;
    await eventually(async () =>
      expect(await fetchTaints()).toContain('node.kubernetes.io/out-of-service'),
    );
    expect(await printOutput()).toMatchObject({
      stderr: expect.stringContaining(machine),
      stdout: expect.stringContaining('Linux version'),
    });
    expect(await fetchTaints(), 'the Node stays until its volumes are detached').not.toEqual([]);
    await setStatus({ volumesAttached: null });
    await dev.edit({ workerNum: 1 });
    await dev.expectSettled({ version: OLD, masterNum: 1, workerNum: 1 });
  });

  test('in an upgrade, the old master leaves the load balancer while it is still in etcd', async () => {
    const left = gate.next('DeregisterTargets', (forward) => {
      expect(dev.etcdLog('lost a member')).toEqual([]);
      return forward();
    });
    await dev.edit({ version: NEW });
    await left;
    await dev.expectSettled({ version: NEW, masterNum: 1, workerNum: 1 });
    expect(dev.etcdLog('lost a member')).toHaveLength(1);
  });

  test('an edit of the account reaches the firewall, and broken routes are mended', async () => {
    const restore = gate.on('DescribeRouteTables', async (forward) => {
      const text = await (await forward()).text();
      return new Response(text.replaceAll('<state>active</state>', '<state>blackhole</state>'));
    });
    await hub.patch(
      cloudAccounts,
      { name },
      { spec: { aws: { allowedCIDRs: ['198.51.100.0/24'] } } },
    );
    await eventually(async () =>
      expect(
        JSON.stringify((await fetchGroup(dev.spec.id, 'balancer')).IpPermissions),
      ).not.toContain('0.0.0.0/0'),
    );
    restore();
    expect(gate.timesCalled('ReplaceRoute')).toBeGreaterThan(0);
  });

  test('teardown leaves only the volumes, and names them where they can still be found', async () => {
    const { id } = dev.spec;
    const owned = { [`kubernetes.io/cluster/${id}`]: 'owned' };
    await createControllerBalancer(id, unique('service'), {
      ...owned,
      'kubernetes.io/service-name': 'shop/web',
    });
    const ingress = await createControllerBalancer(id, unique('ingress'), {
      'elbv2.k8s.aws/cluster': id,
    });
    await ingress.admitNodes();
    await secretsManager.createSecret({
      Name: `slipway/${id}/dev-worker-9`,
      SecretString: 'forgotten',
    });
    const [
      {
        Placement: { AvailabilityZone },
      },
    ] = await fetchInstances(id);
    const createVolume = async (tags) =>
      (await ec2.createVolume({ AvailabilityZone, Size: 5, ...tagged('volume', tags) })).VolumeId;
    const VolumeId = await createVolume({
      ...owned,
      'kubernetes.io/created-for/pvc/namespace': 'shop',
      'kubernetes.io/created-for/pvc/name': 'data',
    });
    await createVolume({ 'slipway.dev/cluster': `${namespace}/other` });
    const { SnapshotId } = await ec2.createSnapshot({
      VolumeId,
      ...tagged('snapshot', { 'slipway.dev/cluster': `${namespace}/dev` }),
    });
    void gate.next('DeleteSecurityGroup', () => awsError('DependencyViolation'));

    const { status, stderr } = await slipway(
      'delete',
      'clusterclaim/dev',
      '-n',
      namespace,
      '--wait',
    );
    expect([status, stderr]).toEqual([0, expect.stringContaining(VolumeId)]);
    expect(await madeSince(before)).toEqual({});
    const record = { namespace: 'slipway-system', name: `${id}-kept-volumes` };
    expect((await hub.get(configMaps, record)).data.volumes.trim().split('\n')).toEqual([
      `${VolumeId} (5 GiB in ${AvailabilityZone}, for claim shop/data)`,
      `${SnapshotId} (a snapshot of ${VolumeId} in ${REGION})`,
    ]);
    expect((await slipway('doctor')).stdout).toContain(`ConfigMap slipway-system/${record.name}`);
    expect(await hub.list(secrets, { labelSelector: `slipway.dev/cluster-id=${id}` })).toEqual([]);
    await hub.delete(configMaps, record);
  });

  test('every action of each statement in the policy was needed', () => {
    const granted = policy.Statement.flatMap(({ Sid, Action }) =>
      Action.map((action) => `${Sid} ${action}`),
    );
    expect(granted.filter((grant) => !used.has(grant))).toEqual([]);
  });
});
