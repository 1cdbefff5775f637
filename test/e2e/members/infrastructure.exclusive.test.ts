// The hub has one Infrastructure named `cluster`, and it concerns every build on AWS.
import { getCACertificates, setDefaultCACertificates } from 'node:tls';
import { afterEach, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { clusters } from '../../../src/api/cluster.ts';
import { PLATFORMS } from '../../../src/api/constants.ts';
import { infrastructures } from '../../../src/api/infrastructure.ts';
import { validateDocuments } from '../../../src/cli/manifests/validation.ts';
import { crdOf } from '../../../src/install/crd.ts';
import { untilServed } from '../../../src/install/installed-crds.ts';
import { configMaps, crds, fromBase64, namespaces } from '../../../src/kube/builtin.ts';
import {
  CLOUD_CONFIG,
  INSTALL_CONFIG,
  OWN_INFRASTRUCTURE,
} from '../../../src/members/infrastructure/names.ts';
import { awsEnvironment } from '../../../src/sandbox/platforms/aws.ts';
import { newTeam } from '../../support/clusters/teams.ts';
import { REGION, startAwsGate } from '../../support/providers/aws.ts';
import { draftCluster } from '../../support/providers/draft-cluster.ts';
import { loopbackIdentity } from '../../support/sandbox/gate.ts';
import {
  eventually,
  folder,
  hub,
  members,
  findAdmissionError,
  untilGone,
  untilRun,
  untilStatus,
  withCondition,
} from '../../support/sandbox/sandbox.ts';

const SOURCE = { namespace: 'openshift-config', name: 'provider' };
const self = { metadata: OWN_INFRASTRUCTURE };

const setStatus = (status) => hub.patch(infrastructures, OWN_INFRASTRUCTURE, { status }, 'status');
const setSpec = (spec) => hub.patch(infrastructures, OWN_INFRASTRUCTURE, { spec });
async function describeHub(spec, status) {
  await hub.create(infrastructures, { metadata: OWN_INFRASTRUCTURE, spec });
  await setStatus(status);
}
const untilReady = (status) =>
  untilStatus(infrastructures, self, { ...status, ...withCondition('Ready') });
const untilStalled = (reason, text) =>
  untilStatus(infrastructures, self, {
    message: expect.stringMatching(text),
    ...withCondition('Stalled', { reason }),
  });
const untilCloudConfig = (data) =>
  eventually(async () => expect((await hub.get(configMaps, CLOUD_CONFIG))?.data).toEqual(data));
const onAws = (aws) => ({ platformStatus: { type: 'AWS', aws } });

beforeAll(() => hub.apply(namespaces, { metadata: { name: SOURCE.namespace } }));
afterEach(async () => {
  await hub.delete(infrastructures, OWN_INFRASTRUCTURE);
  for (const key of [SOURCE, INSTALL_CONFIG, CLOUD_CONFIG]) await hub.delete(configMaps, key);
});

describe('the hub and slipway validate agree', () => {
  const addresses = { apiServerInternalIP: '192.0.2.1', ingressIP: '192.0.2.2' };
  const lists = {
    ...addresses,
    apiServerInternalIPs: ['192.0.2.1', '2001:db8::1'],
    ingressIPs: ['192.0.2.2'],
  };
  const prism = { address: 'prism.example', port: 9440 };
  const endpoint = { name: 'iam', url: 'https://iam.example' };
  const MEMBERS = {
    AWS: [
      { aws: { serviceEndpoints: [endpoint] } },
      { aws: { region: 'eu-west-1', resourceTags: [{ key: 'a,b', value: 'c' }] } },
    ],
    Azure: [
      { azure: {} },
      { azure: { cloudName: 'AzureStackCloud', armEndpoint: 'https://arm.example' } },
    ],
    BareMetal: [{ baremetal: {} }, { baremetal: lists }],
    GCP: [{ gcp: {} }, { gcp: { projectID: 'p', region: 'r' } }],
    Libvirt: [],
    OpenStack: [{ openstack: {} }, { openstack: { ...lists, cloudName: 'c' } }],
    None: [],
    VSphere: [{ vsphere: {} }, { vsphere: lists }],
    oVirt: [{ ovirt: {} }, { ovirt: lists }],
    IBMCloud: [{ ibmcloud: {} }, { ibmcloud: { location: 'l', providerType: 'VPC' } }],
    KubeVirt: [{ kubevirt: {} }, { kubevirt: addresses }],
    EquinixMetal: [{ equinixMetal: {} }, { equinixMetal: addresses }],
    PowerVS: [
      { powervs: { serviceEndpoints: [endpoint] } },
      { powervs: { zone: 'z', serviceEndpoints: [endpoint, endpoint] } },
    ],
    AlibabaCloud: [
      { alibabaCloud: {} },
      {
        alibabaCloud: {
          region: 'cn-hangzhou',
          resourceGroupID: 'rg-1',
          resourceTags: [{ key: 'k', value: 'v' }],
        },
      },
    ],
    Nutanix: [
      { nutanix: { prismCentral: prism, prismElements: [{ name: 'one', endpoint: prism }] } },
      { nutanix: lists },
    ],
  };
  const manifest = (platformSpec, platformStatus) => ({
    apiVersion: infrastructures.apiVersion,
    kind: infrastructures.kind,
    metadata: OWN_INFRASTRUCTURE,
    spec: { platformSpec },
    status: { platformStatus },
  });

  test.each(PLATFORMS)('in accepting %s', async (type) => {
    const [inSpec, inStatus] = MEMBERS[type];
    const sample = manifest({ type, ...inSpec }, { type, ...inStatus });
    expect(await findAdmissionError(sample)).toBeUndefined();
    expect(validateDocuments([sample])[0].problems).toEqual([]);
  });

  test.each([
    [{ type: 'vSphere' }, {}, 'type'],
    [{ aws: { serviceEndpoints: [{ name: 'ec2', url: 'http://plain.example' }] } }, {}, 'url'],
    [{ powervs: { serviceEndpoints: [endpoint, endpoint] } }, {}, 'serviceEndpoints'],
    [{ nutanix: { prismCentral: { ...prism, port: 0 }, prismElements: [] } }, {}, 'port'],
    [{}, { aws: { resourceTags: [{ key: 'with space', value: 'v' }] } }, 'key'],
    [{}, { alibabaCloud: {} }, 'region'],
    [{}, { vsphere: { ingressIPs: ['192.0.2.1', '192.0.2.2'] } }, 'at most one of each family'],
    [{}, { baremetal: { ingressIPs: ['router'] } }, 'must hold IP addresses'],
  ])('in refusing %j %j', async (inSpec, inStatus, cause) => {
    const sample = manifest(inSpec, inStatus);
    expect(await findAdmissionError(sample)).toContain(cause);
    expect(validateDocuments([sample])[0].problems.join()).toContain(cause);
  });
});

test('an old status is migrated, after which its name, platform and region are fixed', async () => {
  await describeHub({}, { platform: 'AWS', infrastructureName: 'hub-1' });
  await untilStalled('RegionUnknown', /cluster-config-v1/);
  await hub.create(configMaps, {
    metadata: INSTALL_CONFIG,
    data: { 'install-config': 'platform:\n  aws:\n    region: us-west-2\n' },
  });
  await untilReady(onAws({ region: 'us-west-2' }));
  await untilRun('infrastructure/cluster', 'COMPLETED');

  for (const status of [
    { infrastructureName: 'hub-2' },
    { platformStatus: { type: 'GCP' } },
    onAws({ region: null }),
  ]) {
    await expect(setStatus(status)).rejects.toThrow('cannot be changed once it is set');
  }
  await setStatus({ platform: 'GCP' });
  await untilStalled('PlatformMismatch', /set status.platform to AWS/);
  await setStatus({ platform: null });
  expect((await untilReady()).status.platform, 'the reverse is not filled in').toBeUndefined();
});

test('AWS endpoints go from spec to status and into kube-cloud-config, and an error leaves both as they were', async () => {
  const [s3, ec2] = ['s3', 'ec2'].map((name) => ({ name, url: `https://${name}.example:8443/` }));
  await describeHub(
    {
      cloudConfig: { name: SOURCE.name, key: 'config' },
      platformSpec: { aws: { serviceEndpoints: [s3, ec2] } },
    },
    onAws({ region: 'us-west-2' }),
  );
  await untilStalled('CloudConfigNotFound', /openshift-config\/provider/);
  await hub.create(configMaps, {
    metadata: SOURCE,
    data: { config: '[Global]\n', 'ca-bundle.pem': 'kept' },
  });
  const override = (index, { name, url }) =>
    `\n[ServiceOverride "${index}"]\n\tService = ${name}\n\tRegion = us-west-2\n\tURL = ${url}\n\tSigningRegion = us-west-2\n`;
  const written = {
    'cloud.conf': `[Global]\n${override(0, ec2)}${override(1, s3)}`,
    'ca-bundle.pem': 'kept',
  };
  await untilCloudConfig(written);
  await untilReady(onAws({ serviceEndpoints: [ec2, s3] }));

  await setSpec({
    platformSpec: {
      aws: { serviceEndpoints: [ec2, ec2, { name: 's3', url: 'https://s3.example/path' }] },
    },
  });
  const { status } = await untilStalled(
    'InvalidEndpoints',
    /\[1\] repeats the name ec2; \[2\] needs a url/,
  );
  expect(status.platformStatus.aws.serviceEndpoints).toEqual([ec2, s3]);
  await hub.delete(configMaps, CLOUD_CONFIG);
  await untilCloudConfig(written);

  await setSpec({ platformSpec: null });
  await untilCloudConfig({ 'cloud.conf': '[Global]\n', 'ca-bundle.pem': 'kept' });
  expect((await untilReady()).status.platformStatus.aws).toEqual({ region: 'us-west-2' });
  await setSpec({ cloudConfig: { name: '' } });
  await untilGone(hub, configMaps, CLOUD_CONFIG);
});

test("the hub's AWS endpoints and tags apply to what Slipway creates", async () => {
  const [ec2, elb, secretsManager] = await Promise.all(
    [1, 2, 3].map(() => startAwsGate({ tls: true })),
  );
  const team = await newTeam();
  await team.editAccount({ aws: { endpoint: null } });
  // With no endpoint in the account, only this keeps a client that ignored the hub's on loopback.
  const environment = awsEnvironment(folder.info.aws.endpoint);
  Object.assign(process.env, environment);
  const trusted = getCACertificates();
  setDefaultCACertificates([(await loopbackIdentity()).ca]);
  onTestFinished(async () => {
    setDefaultCACertificates(trusted);
    for (const gate of [ec2, elb, secretsManager]) gate.close();
    await team.cleanUp();
  });
  const serviceEndpoints = Object.entries({
    ec2,
    elasticloadbalancing: elb,
    secretsmanager: secretsManager,
  }).map(([name, { url }]) => ({ name, url }));
  const resourceTags = [
    { key: 'cost-centre', value: 'fleet' },
    { key: 'slipway.dev/cluster-id', value: 'forged' },
  ];
  await describeHub(
    { platformSpec: { aws: { serviceEndpoints } } },
    onAws({ region: REGION, resourceTags }),
  );
  await untilReady(onAws({ serviceEndpoints }));

  const draft = await draftCluster(team);
  await draft.build();
  await draft.tearDown();
  const creates = [ec2, elb, secretsManager]
    .flatMap(({ calls }) => calls)
    .filter(({ action }) => /^(Create(?!Route$)|Run|Allocate)/.test(action));
  expect(new Set(creates.map(({ action }) => action))).toEqual(
    new Set([
      'CreateVpc',
      'CreateSubnet',
      'CreateInternetGateway',
      'AllocateAddress',
      'CreateNatGateway',
      'CreateRouteTable',
      'CreateSecurityGroup',
      'RunInstances',
      'CreateLoadBalancer',
      'CreateTargetGroup',
      'CreateListener',
      'CreateSecret',
    ]),
  );
  for (const { action, input } of creates) {
    expect(JSON.stringify(input), action).toMatch(/cost-centre.*fleet/);
    expect(JSON.stringify(input), action).not.toContain('forged');
  }
  expect(elb.actions()).toContain('CreateLoadBalancer');
  expect(
    fromBase64(creates.find(({ action }) => action === 'RunInstances').input.UserData),
  ).toContain(secretsManager.url);
});

test("a joined member's own Infrastructure labels its Cluster, and one on the hub overrules it", async () => {
  const [name, member] = ['member-3', members['member-3']];
  const labelsOf = (platform, topology) => ({
    'slipway.dev/platform': platform,
    'slipway.dev/control-plane-topology': topology,
    'slipway.dev/infrastructure-topology': 'HighlyAvailable',
  });
  const untilLabels = (labels) =>
    eventually(async () =>
      expect((await hub.get(clusters, { name })).metadata.labels).toEqual(labels),
    );
  const crd = await member.applyManifest(crdOf(infrastructures));
  await untilServed(member, infrastructures);
  onTestFinished(async () => {
    await member.delete(crds, crd.metadata);
    await hub.delete(infrastructures, { name });
    await eventually(async () =>
      expect((await hub.get(clusters, { name })).status.infrastructureLabels).toBeUndefined(),
    );
    await hub.patch(clusters, { name }, { metadata: { labels: null } });
  });
  await member.create(infrastructures, { metadata: OWN_INFRASTRUCTURE, spec: {} });
  await member.patch(
    infrastructures,
    OWN_INFRASTRUCTURE,
    { status: { platform: 'GCP', controlPlaneTopology: 'External' } },
    'status',
  );
  await untilLabels(labelsOf('GCP', 'External'));

  await hub.create(infrastructures, { metadata: { name }, spec: {} });
  const described = await hub.patch(
    infrastructures,
    { name },
    { status: { platform: 'BareMetal' } },
    'status',
  );
  await untilLabels(labelsOf('BareMetal', 'HighlyAvailable'));
  expect(await hub.get(infrastructures, { name }), 'only "cluster" has a lifecycle').toEqual(
    described,
  );
});
