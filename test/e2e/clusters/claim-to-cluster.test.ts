// The tests share one cluster, and run in order.
import { gunzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { cloudAccounts } from '../../../src/api/cloud-account.ts';
import { clusterClaims } from '../../../src/api/cluster-claim.ts';
import { clusters } from '../../../src/api/cluster.ts';
import { distributions } from '../../../src/api/distribution.ts';
import { provisionedClusters } from '../../../src/api/provisioned-cluster.ts';
import {
  deployments,
  fromBase64,
  leases,
  namespaces,
  nodes,
  secrets,
  secretText,
  services,
} from '../../../src/kube/builtin.ts';
import { KubeClient } from '../../../src/kube/client.ts';
import { parseStoredKubeconfig } from '../../../src/kube/stored-kubeconfig.ts';
import { readBootData } from '../../../src/sandbox/simulator/boot-data.ts';
import {
  buildWorkflowOf,
  clusterKeyOf,
  fetchClaimedCluster,
  decide,
  editClaim,
  untilBuilt,
} from '../../support/clusters/claims.ts';
import { expectKubeadmAccepts } from '../../support/clusters/kubeadm.ts';
import { newTeam } from '../../support/clusters/teams.ts';
import {
  deployment,
  distribute,
  editDistribution,
  to,
} from '../../support/delivery/distributions.ts';
import { runSlipway } from '../../support/programs.ts';
import {
  countAwsResources,
  classicElb,
  ec2,
  elb,
  fetchInstances,
  madeSince,
  resourcesOfCluster,
  awsError,
  REGION,
  tagOf,
} from '../../support/providers/aws.ts';
import { fetchRecordedTexts, keyLine, placesWith } from '../../support/sandbox/leaks.ts';
import {
  fetchEvents,
  eventually,
  hub,
  keyOf,
  kubectl,
  members,
  slipwayOk,
  temporal,
  unique,
  untilGone,
  untilRun,
  untilStatus,
  userWithRole,
  withCondition,
} from '../../support/sandbox/sandbox.ts';

let team, requester, approver, before, claim, cluster, kubeconfig, owner;

const as = ({ kubeconfig: file }, ...args) =>
  runSlipway([...args, '--kubeconfig', file, '-n', team.namespace], {
    env: { TEMPORAL_ADDRESS: temporal.connection.options.address },
  });
const forbidden = (message = '') => ({ code: 403, message: expect.stringContaining(message) });
const memberName = () => `prod.${team.namespace}`;
const bootData = () =>
  team.gate.calls
    .filter(({ action }) => action === 'CreateSecret')
    .map(({ input }) =>
      readBootData(gunzipSync(Buffer.from(input.SecretBinary, 'base64')).toString()),
    );

/** Makes member-1 refuse Secrets with the returned labels, as a careless webhook would: by quoting them. */
async function quotingPolicy() {
  const member = members['member-1'];
  const labels = { policy: unique('quoting') };
  const named = {
    apiVersion: 'admissionregistration.k8s.io/v1',
    metadata: { name: labels.policy },
  };
  const resourceRules = [
    {
      apiGroups: [''],
      apiVersions: ['v1'],
      resources: ['secrets'],
      operations: ['CREATE', 'UPDATE'],
    },
  ];
  const validations = [
    { expression: 'false', messageExpression: "'too weak: ' + string(object.data.password)" },
  ];
  await member.applyManifest({
    ...named,
    kind: 'ValidatingAdmissionPolicy',
    spec: {
      matchConstraints: { resourceRules, objectSelector: { matchLabels: labels } },
      validations,
    },
  });
  await member.applyManifest({
    ...named,
    kind: 'ValidatingAdmissionPolicyBinding',
    spec: { policyName: labels.policy, validationActions: ['Deny'] },
  });
  const probe = {
    metadata: { namespace: 'default', name: 'probe', labels },
    data: { password: 'MTIzNA==' },
  };
  await eventually(() =>
    expect(member.apply(secrets, probe, { dryRun: true })).rejects.toThrow(
      /too weak: (1234|MTIzNA==)/,
    ),
  );
  return labels;
}

describe('a cluster on AWS, from its claim to its deletion', () => {
  beforeAll(async () => {
    team = await newTeam({ registration: { labels: { tier: 'gold' } } });
    requester = await userWithRole('slipway-requester', team.namespace);
    approver = await userWithRole('slipway-approver', team.namespace);
    await ec2.createKeyPair({ KeyName: team.namespace });
    before = await countAwsResources();
  });
  afterAll(() => team.cleanUp());

  test('a claim waits for approval, which its requester cannot give', async () => {
    const providerAwsSpec = { sshKey: team.namespace, workerType: 'm5.large', masterDiskSize: 50 };
    claim = await team.claim(
      { clusterName: 'prod', masterNum: 3, workerNum: 2, providerAwsSpec },
      requester,
    );
    await untilStatus(clusterClaims, claim, {
      phase: 'Awaiting',
      reason: 'Waiting for admin approval',
    });
    await untilRun(`clusterclaim/${team.namespace}/request`, 'RUNNING');

    await expect(decide(claim, 'Approved', requester.client)).rejects.toMatchObject(forbidden());
    const bornApproved = await requester.client.create(clusterClaims, {
      metadata: { namespace: team.namespace, name: 'sly' },
      spec: claim.spec,
      status: { phase: 'Approved' },
    });
    await untilStatus(clusterClaims, bornApproved, { phase: 'Awaiting' });
    await requester.client.delete(clusterClaims, keyOf(bornApproved));
    await expect(decide(claim, 'Cluster Deleted', approver.client)).rejects.toMatchObject(
      forbidden('Approved or Rejected'),
    );
    expect(team.gate.calls).toEqual([]);
  });

  test('a rejection says why, and an edit asks again', async () => {
    expect(
      (await as(approver, 'reject', 'clusterclaim/request', '--reason', 'too old')).status,
    ).toBe(0);
    await untilStatus(clusterClaims, claim, {
      phase: 'Rejected',
      reason: 'too old',
      message: expect.stringContaining('too old'),
    });
    await editClaim(claim, { version: 'v1.33.4' });
    await untilStatus(clusterClaims, claim, { phase: 'Awaiting' });
    expect(await as(approver, 'approve', 'cc/request', '--generation', '1')).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('generation 2'),
    });
  });

  test('an approved claim gets exactly the cluster that it asks for', async () => {
    expect((await as(approver, 'approve', 'clusterclaim/request')).stdout).toContain(
      '3 masters and 2 workers',
    );
    cluster = await untilBuilt(claim);
    expect(await madeSince(before)).toEqual(resourcesOfCluster(5));

    const instances = await fetchInstances(cluster.spec.id);
    const masters = instances.filter(
      (instance) => tagOf(instance, 'slipway.dev/role') === 'master',
    );
    expect(
      instances.map(({ InstanceType }) => InstanceType).toSorted((a, b) => a.localeCompare(b)),
    ).toEqual(['m5.large', 'm5.large', 't3.medium', 't3.medium', 't3.medium']);
    expect(new Set(masters.map(({ Placement }) => Placement.AvailabilityZone)).size).toBe(3);
    const {
      TargetGroups: [{ TargetGroupArn }],
    } = await elb.describeTargetGroups({ Names: [`slipway-${cluster.spec.id}`] });
    const { TargetHealthDescriptions: targets } = await elb.describeTargetHealth({
      TargetGroupArn,
    });
    expect(new Set(targets.map(({ Target }) => Target.Id))).toEqual(
      new Set(masters.map(({ InstanceId }) => InstanceId)),
    );

    const launches = team.gate.calls
      .filter(({ action }) => action === 'RunInstances')
      .map(({ input }) => input);
    expect(launches.map((launch) => launch['BlockDeviceMapping.1.Ebs.VolumeSize'])).toEqual([
      '50',
      '50',
      '50',
      '20',
      '20',
    ]);
    for (const launch of launches) {
      expect(launch).toMatchObject({
        KeyName: team.namespace,
        'MetadataOptions.HttpTokens': 'required',
        ClientToken: expect.stringContaining(cluster.spec.id),
      });
      expect(fromBase64(launch.UserData)).not.toMatch(/PRIVATE KEY|kubeadm/);
      expect(fromBase64(launch.UserData).length).toBeLessThan(16 * 1024);
    }
    await untilRun(`machine/${team.namespace}/prod/prod-worker-1`, 'COMPLETED');
    await eventually(async () =>
      expect((await fetchEvents(claim)).map(({ reason }) => reason)).toEqual(
        expect.arrayContaining(['CreatingMasters', 'Provisioned']),
      ),
    );
  });

  test("one master runs kubeadm init, only masters get its keys, and kubeadm accepts each machine's configuration", async () => {
    const machines = bootData();
    expect(machines.map(({ kubeadm }) => kubeadm.kind)).toEqual([
      'InitConfiguration',
      ...Array(4).fill('JoinConfiguration'),
    ]);
    expect(machines.map(({ files }) => files.has('/etc/kubernetes/pki/ca.key'))).toEqual([
      true,
      true,
      true,
      false,
      false,
    ]);
    for (const { files } of machines) {
      await expectKubeadmAccepts(files.get('/run/slipway/kubeadm.yaml'));
    }
  });

  test("the owner's kubeconfig works, the add-on is there, and no bootstrap token is left", async () => {
    kubeconfig = secretText(
      await hub.get(secrets, { namespace: team.namespace, name: 'prod-kubeconfig' }),
      'value',
    );
    owner = KubeClient.to(parseStoredKubeconfig(kubeconfig, 'the Secret'));
    const joined = await owner.list(nodes);
    expect(new Set(joined.map(({ spec }) => spec.providerID))).toEqual(
      new Set(cluster.status.machines.map(({ providerID }) => providerID)),
    );
    const plugin = await owner.get(
      await owner.discover({ apiVersion: 'apps/v1', kind: 'DaemonSet' }),
      { namespace: 'kube-system', name: 'network-plugin' },
    );
    expect(plugin.spec.template.spec.containers[0].env).toEqual([
      { name: 'POD_CIDR', value: '192.168.0.0/16' },
    ]);
    expect(
      await owner.list(secrets, { fieldSelector: 'type=bootstrap.kubernetes.io/token' }),
    ).toEqual([]);
  });

  test('the cluster is a member of the fleet, and a Distribution runs on it', async () => {
    const member = await untilStatus(
      clusters,
      { metadata: { name: memberName() } },
      { state: 'Approved', readyNodeCount: 5 },
    );
    expect(member).toMatchObject({
      metadata: { labels: { tier: 'gold' } },
      spec: { region: REGION, ownerNamespace: team.namespace },
    });
    const web = await distribute(
      team.namespace,
      { resource: deployment(), targets: { all: true } },
      requester,
    );
    await untilStatus(distributions, web, { phase: 'Ready', message: 'Delivered to 4 clusters' });
    await eventually(async () =>
      expect((await owner.get(deployments, keyOf(web))).status.availableReplicas).toBe(2),
    );
  });

  test('status shows the fleet, and the steps of the build with their times', async () => {
    expect(await slipwayOk('status')).toMatch(new RegExp(`${memberName()} +Approved +${REGION}`));
    const { stdout } = await as(requester, 'status', 'clusterclaim/request');
    expect(stdout).toMatch(/\d\d:\d\d:\d\d +✓ Create machine prod-master-2 +[\d.]+s/);
    const { state, machines } = JSON.parse(
      (await as(requester, 'status', 'provisionedcluster/prod', '-o', 'json')).stdout,
    );
    expect([state, machines.length]).toEqual(['Ready', 5]);
  });

  test('no key, token or distributed Secret is in any history, log or Event', async () => {
    const marker = unique('planted-in-a-distributed-secret');
    const secret = (more) => ({
      apiVersion: 'v1',
      kind: 'Secret',
      stringData: { password: marker },
      ...more,
    });
    const planted = await distribute(team.namespace, {
      resource: secret(),
      targets: to('member-1', memberName()),
    });
    await untilStatus(distributions, planted, { phase: 'Ready' });
    // Each of these is refused, the first with an answer that quotes the value.
    for (const resource of [
      secret({ metadata: { labels: await quotingPolicy() } }),
      secret({ metadata: null, data: { raw: `${marker}!` } }),
      secret({
        data: null,
        type: 'kubernetes.io/dockerconfigjson',
        stringData: { '.dockerconfigjson': marker },
      }),
    ]) {
      await editDistribution(planted, { resource });
      const { status } = await untilStatus(distributions, planted, { phase: 'Stalled' });
      expect(JSON.stringify(status)).not.toContain(marker);
    }

    const stored = (await hub.list(secrets, { namespace: 'slipway-system' })).flatMap(
      ({ data = {} }) => Object.values(data).map(fromBase64),
    );
    const keys = [
      ...stored.filter((text) => text.includes('PRIVATE KEY-----\n')),
      owner.endpoint.credentials.key,
      fromBase64((await hub.get(clusters, { name: 'member-1' })).spec.keyData),
    ];
    const tokens = bootData().map(
      ({ files }) =>
        /token: [a-z0-9]{6}\.([a-z0-9]{16})/.exec(files.get('/run/slipway/kubeadm.yaml'))[1],
    );
    expect(keys.length).toBeGreaterThanOrEqual(6);

    const recorded = await fetchRecordedTexts();
    expect(
      placesWith(recorded, cluster.spec.id).length,
      'the search finds what is there',
    ).toBeGreaterThan(0);
    const serviceAccountTokens = Buffer.from('{"alg":"RS256","kid":').toString('base64url');
    for (const text of [
      marker,
      ...keys.map(keyLine),
      ...tokens,
      'RSA PRIVATE KEY',
      'sandbox-secret-access-key',
      serviceAccountTokens,
    ]) {
      expect(placesWith(recorded, text)).toEqual([]);
    }
  });

  test('an approved claim is frozen, and its requester cannot edit the cluster or delete it unconfirmed', async () => {
    const { client } = requester;
    const key = clusterKeyOf(claim);
    await expect(editClaim(claim, { workerNum: 9 })).rejects.toThrow(
      'cannot be modified after approval',
    );
    expect((await as(approver, 'reject', 'cc/request')).stderr).toMatch(
      /^slipway: ClusterClaim \S+ is approved, and an approval cannot be taken back/,
    );
    await expect(client.delete(clusterClaims, keyOf(claim))).rejects.toMatchObject(
      forbidden('delete its cluster first'),
    );

    await expect(
      client.patch(provisionedClusters, key, { spec: { workerNum: 9 } }),
    ).rejects.toMatchObject(forbidden('only an administrator'));
    const edits = [
      { finalizers: null },
      { labels: { a: 'b' } },
      { annotations: { 'slipway.dev/built-at': null } },
      { annotations: { 'slipway.dev/paused': 'true' } },
    ];
    for (const metadata of edits) {
      await expect(client.patch(provisionedClusters, key, { metadata })).rejects.toMatchObject(
        forbidden('only an administrator'),
      );
    }
    await expect(
      client.patch(provisionedClusters, key, { status: { machines: [] } }, 'status'),
    ).rejects.toMatchObject(forbidden());
    await expect(
      client.create(provisionedClusters, {
        metadata: { ...key, name: 'mine' },
        spec: cluster.spec,
      }),
    ).rejects.toMatchObject(forbidden());
    await expect(client.delete(provisionedClusters, key)).rejects.toMatchObject(
      forbidden('slipway.dev/confirm-delete=prod'),
    );
    for (const kind of [clusters, cloudAccounts]) {
      await expect(client.list(kind)).rejects.toMatchObject(forbidden());
    }
  });

  test('a change of the account reaches the firewall, and a lost status is found again, with nothing made', async () => {
    const callsBefore = team.gate.calls.length;
    await hub.patch(cloudAccounts, team.account.metadata, {
      spec: { aws: { allowedCIDRs: ['198.51.100.0/24'] } },
    });
    await eventually(async () => {
      const { SecurityGroups } = await ec2.describeSecurityGroups({
        Filters: [{ Name: 'group-name', Values: [`slipway-${cluster.spec.id}-balancer`] }],
      });
      const ranges = SecurityGroups[0].IpPermissions.flatMap(({ IpRanges }) =>
        IpRanges.map(({ CidrIp }) => CidrIp),
      );
      expect(ranges).toContain('198.51.100.0/24');
      expect(ranges).not.toContain('0.0.0.0/0');
    });
    await untilRun(buildWorkflowOf(claim), 'COMPLETED');

    await hub.patch(provisionedClusters, clusterKeyOf(claim), { status: null }, 'status');
    await untilStatus(provisionedClusters, cluster, {
      phase: 'Ready',
      endpoint: cluster.status.endpoint,
      machines: cluster.status.machines,
    });
    expect(
      team.gate
        .actions()
        .slice(callsBefore)
        .filter((action) => /^(Create|Run|Allocate)/.test(action)),
    ).toEqual([]);
    expect(
      secretText(
        await hub.get(secrets, { namespace: team.namespace, name: 'prod-kubeconfig' }),
        'value',
      ),
    ).toBe(kubeconfig);
  });

  test("deleting the team's namespace destroys no cluster", async () => {
    await untilBuilt(claim);
    await hub.delete(namespaces, { name: team.namespace });
    await eventually(async () =>
      expect((await kubectl(['get', 'namespace', team.namespace, '-o', 'json'])).stdout).toContain(
        'destroys its machines',
      ),
    );
    expect((await fetchClaimedCluster(claim)).metadata.deletionTimestamp).toBeUndefined();
    expect(await madeSince(before)).toEqual(resourcesOfCluster(5));
    expect(await owner.list(nodes)).toHaveLength(5);
  });

  test('a confirmed deletion removes all that was made, in an order that AWS allows, and names what blocks it', async () => {
    const { id } = cluster.spec;
    const [{ VpcId, SubnetId }] = await fetchInstances(id);
    const fromInside = [{ Key: `kubernetes.io/cluster/${id}`, Value: 'owned' }];
    await owner.create(services, {
      metadata: { namespace: 'default', name: 'shop' },
      spec: { type: 'LoadBalancer', ports: [{ port: 80 }] },
    });
    const { GroupId } = await ec2.createSecurityGroup({
      VpcId,
      GroupName: 'k8s-elb-shop',
      Description: 'shop',
      TagSpecifications: [{ ResourceType: 'security-group', Tags: fromInside }],
    });
    await classicElb.createLoadBalancer({
      LoadBalancerName: unique('shop'),
      Subnets: [SubnetId],
      SecurityGroups: [GroupId],
      Listeners: [{ Protocol: 'TCP', LoadBalancerPort: 80, InstancePort: 30_080 }],
      Tags: fromInside,
    });
    const { Subnet: strangers } = await ec2.createSubnet({ VpcId, CidrBlock: '10.0.48.0/24' });
    const servicesAtTeardown = team.gate.next('TerminateInstances', async (forward) => {
      expect((await owner.list(services)).map(({ metadata }) => metadata.name)).not.toContain(
        'shop',
      );
      return forward();
    });
    // What AWS says of an address whose gateway has only just gone.
    void team.gate.next('ReleaseAddress', () => awsError('InvalidNetworkInterfaceID.NotFound'));
    const callsBefore = team.gate.calls.length;

    await slipwayOk('delete', 'clusterclaim/request', '-n', team.namespace);
    await servicesAtTeardown;
    await untilStatus(clusterClaims, claim, {
      message: expect.stringContaining(`is still used by ${strangers.SubnetId}`),
      ...withCondition('Reconciling'),
    });
    await ec2.deleteSubnet({ SubnetId: strangers.SubnetId });
    await untilGone(hub, provisionedClusters, clusterKeyOf(claim));

    expect(await madeSince(before)).toEqual({});
    const order = [
      'TerminateInstances',
      'DeleteLoadBalancer',
      'DeleteTargetGroup',
      'DeleteNatGateway',
      'ReleaseAddress',
      'DeleteSecurityGroup',
      'DeleteRouteTable',
      'DetachInternetGateway',
      'DeleteInternetGateway',
      'DeleteSubnet',
      'DeleteVpc',
    ];
    const made = team.gate
      .actions()
      .slice(callsBefore)
      .filter((action) => order.includes(action));
    expect(made.filter((action, index) => action !== made[index - 1])).toEqual(order);
    expect(await hub.get(clusters, { name: memberName() })).toBeUndefined();
    expect(await hub.list(secrets, { labelSelector: `slipway.dev/cluster-id=${id}` })).toEqual([]);
    expect(
      (await hub.list(leases, { namespace: 'slipway-system' })).filter(({ metadata }) =>
        metadata.name.startsWith(id),
      ),
    ).toEqual([]);
    await untilGone(hub, namespaces, { name: team.namespace });
  });
});
