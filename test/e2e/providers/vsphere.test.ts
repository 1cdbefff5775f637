import { verify } from 'unixcrypt';
import { afterEach, beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { PlatformClients } from '../../../activities/providers/platform-clients.ts';
import { GUESTINFO } from '../../../activities/providers/vsphere/sealed-boot-data.ts';
import { Ref } from '../../../activities/providers/vsphere/vcenter/soap.ts';
import { clusterClaims } from '../../../src/api/cluster-claim.ts';
import { fromBase64, secrets, secretText } from '../../../src/kube/builtin.ts';
import { parseDocuments } from '../../../src/kube/yaml.ts';
import { VCENTER_LOGIN } from '../../../src/sandbox/platforms/vsphere.ts';
import { readBootData } from '../../../src/sandbox/simulator/boot-data.ts';
import { unseal } from '../../../src/sandbox/simulator/platforms/vsphere-guest.ts';
import {
  fetchClaimedCluster,
  decide,
  editClaim,
  untilBuilt,
  untilError,
} from '../../support/clusters/claims.ts';
import { expectKubeadmAccepts } from '../../support/clusters/kubeadm.ts';
import { freeAddress, newTeam } from '../../support/clusters/teams.ts';
import { draftCluster, MASTER, WORKER } from '../../support/providers/draft-cluster.ts';
import {
  findInVcenter,
  cloneVm,
  destroyVm,
  hasVcenter,
  NO_VCENTER,
  propertyAnswer,
  readVm,
  soapFault,
  startVcenterGate,
  vcenter,
  vmsIn,
} from '../../support/providers/vsphere.ts';
import { loopbackIdentity } from '../../support/sandbox/gate.ts';
import { hub, slipwayOk, untilRun, untilStatus } from '../../support/sandbox/sandbox.ts';

const TEMPLATE = 'vm/slipway-v1.34.3-sandbox';
const GIB = 1024 ** 2;

let team;

beforeEach(async ({ skip }) => {
  skip(!hasVcenter, NO_VCENTER);
  team = await newTeam({}, 'vSphere');
});
afterEach(async () => {
  if (!team) return;
  await team.cleanUp();
  expect(await vmsIn(team.vmFolder)).toEqual([]);
});

const withBlock = (providerVsphereSpec) => ({ providerVsphereSpec });
const preflight = async (block, options) =>
  (await draftCluster(team, withBlock(block), options)).once((provider) => provider.preflight());
const stalled = (reason, text) => ({ reason, message: expect.stringMatching(text) });
const disksOf = (vm) => vm['config.hardware.device'].filter(({ $type }) => $type === 'VirtualDisk');

async function addDisk(vm, unitNumber, capacityInKB) {
  const [{ controllerKey }] = disksOf(await readVm(vm));
  const backing = { $type: 'VirtualDiskFlatVer2BackingInfo', fileName: '', diskMode: 'persistent' };
  const device = {
    $type: 'VirtualDisk',
    key: -1,
    backing,
    controllerKey,
    unitNumber,
    capacityInKB,
  };
  await vcenter.run('ReconfigVM_Task', vm, {
    spec: { deviceChange: { operation: 'add', fileOperation: 'create', device } },
  });
}

test('every field of a claim takes effect', async () => {
  const template = await cloneVm(
    await findInVcenter('vm/DC0_H0_VM0'),
    await findInVcenter('vm'),
    `${team.namespace} <&> template`,
  );
  await vcenter.call('MarkAsTemplate', template, {}, z.unknown());
  onTestFinished(() => destroyVm(template));
  const block = {
    podCidr: '10.200.0.0/16',
    vcenterIp: '127.0.0.1',
    vcenterThumbprint: team.gate.certificate.fingerprint.replaceAll(':', '').toLowerCase(),
    vcenterKcpIp: freeAddress(),
    vcenterDataCenter: 'DC0',
    vcenterDataStore: '/DC0/datastore/LocalDS_0',
    vcenterResourcePool: 'DC0_H0/Resources',
    vcenterFolder: `vm/${team.namespace}`,
    vcenterNetwork: 'DC0_DVPG0',
    vcenterTemplate: `${team.namespace} <&> template`,
    vcenterCpuNum: 6,
    vcenterMemSize: 6144,
    vcenterDiskSize: 45,
    vmPassword: `it's "$(not) a: command" é`,
  };
  const cluster = await untilBuilt(await decide(await team.claim(withBlock(block)), 'Approved'));

  const vms = await Promise.all((await vmsIn(team.vmFolder)).map((vm) => readVm(vm.ref)));
  expect(vms.map((vm) => [vm.name, `vsphere://${vm['config.uuid']}`])).toEqual(
    cluster.status.machines.map(({ nodeName, providerID }) => [nodeName, providerID]),
  );
  const [pool, datastore, network] = await Promise.all(
    ['host/DC0_H0/Resources', 'datastore/LocalDS_0', 'network/DC0_DVPG0'].map(findInVcenter),
  );
  for (const vm of vms) {
    expect(vm).toMatchObject({
      resourcePool: pool,
      datastore: [datastore],
      'config.hardware.numCPU': 6,
      'config.hardware.memoryMB': 6144,
    });
    expect(disksOf(vm).map(({ capacityInKB }) => Number(capacityInKB))).toEqual([45 * GIB]);
    const cards = vm['config.hardware.device'].filter(({ macAddress }) => macAddress);
    expect(cards).toMatchObject([
      { $type: 'VirtualVmxnet3', backing: { port: { portgroupKey: network.id } } },
    ]);
    expect(JSON.parse(fromBase64(vm['config.extraConfig']['guestinfo.metadata']))).toMatchObject({
      'local-hostname': vm.name,
      network: {
        ethernets: { eth0: { match: { macaddress: cards[0].macAddress }, dhcp4: true } },
      },
    });
  }
  const clones = team.gate.calls.filter(({ action }) => action === 'CloneVM_Task');
  expect(clones.map(({ input }) => input._this)).toEqual([template, template]);

  const sent = team.gate.calls
    .flatMap(({ input }) => input.spec?.extraConfig ?? [])
    .filter(({ key, value }) => key === GUESTINFO.bootData && value)
    .map(({ value }, index) => unseal(vms[index]['config.uuid'], value));
  const [initNode, worker] = sent.map(readBootData);
  expect(initNode.kubeadm.controlPlaneEndpoint).toBe(`${block.vcenterKcpIp}:6443`);
  expect(initNode.files.get('/run/slipway/kubeadm.yaml')).toContain('podSubnet: 10.200.0.0/16');
  expect([...worker.files.keys()].filter((path) => path.startsWith('/etc/kubernetes'))).toEqual([]);
  for (const { files } of [initNode, worker]) {
    await expectKubeadmAccepts(files.get('/run/slipway/kubeadm.yaml'));
    expect(
      verify(block.vmPassword, /'root:(.+)'/.exec(files.get('/run/slipway/bootstrap.sh'))[1]),
    ).toBe(true);
  }
  expect(sent.join() + JSON.stringify(cluster)).not.toContain('a: command');
  expect(
    secretText(
      await hub.get(secrets, { namespace: team.namespace, name: 'dev-vm-password' }),
      'password',
    ),
  ).toBe(block.vmPassword);

  // kube-vip starts with the only kubeconfig that has rights during init, and ends with the usual one.
  const kubeconfigOf = (path) =>
    parseDocuments(initNode.files.get(path), path)[0].spec.volumes[0].hostPath.path;
  const [, next, manifest] = /^mv (\S+) (\S+)$/m.exec(
    initNode.files.get('/run/slipway/bootstrap.sh'),
  );
  expect([manifest, next].map(kubeconfigOf)).toEqual([
    '/etc/kubernetes/super-admin.conf',
    '/etc/kubernetes/admin.conf',
  ]);

  await untilError(
    await decide(
      await team.claim(
        { clusterName: 'rival', ...withBlock({ vcenterKcpIp: block.vcenterKcpIp }) },
        { name: 'rival' },
      ),
      'Approved',
    ),
    'AddressTaken',
    block.vcenterKcpIp,
  );
  expect(team.gate.timesCalled('Login'), 'one login for every step').toBe(1);
});

test('a wrong thumbprint, password, template or network is named, and each correction resumes the claim', async () => {
  const { gate } = team;
  gate.on('CloneVM_Task', () => soapFault('NoDiskSpace'));
  await team.editAccount({
    vsphere: { thumbprint: 'AB'.repeat(32) },
    images: [{ version: 'v1.34.3', name: 'lost' }],
  });
  await team.storeCredentials({ ...VCENTER_LOGIN, password: 'wrong' });
  const claim = await decide(
    await team.claim(withBlock({ vcenterNetwork: 'VM Netwrok' })),
    'Approved',
  );
  const shown = gate.certificate.fingerprint256;
  await untilError(
    claim,
    'CertificateRefused',
    `has the thumbprint ${shown.replaceAll(':', '')}, not ABAB`,
  );
  expect(gate.calls, 'nothing is sent to an untrusted server').toEqual([]);

  await team.editAccount({ vsphere: { thumbprint: shown } });
  await untilError(claim, 'CredentialsRefused', `correct Secret slipway-system/${team.namespace}`);
  const { runId } = await untilRun(`clusterclaim/${team.namespace}/request`, 'FAILED');
  await slipwayOk('retry', 'cc/request', '-n', team.namespace);
  await expect
    .poll(async () => (await untilRun(`clusterclaim/${team.namespace}/request`, 'FAILED')).runId, {
      timeout: 60_000,
    })
    .not.toBe(runId);
  expect(gate.timesCalled('Login'), 'a refused password is not tried again at once').toBe(1);

  await team.storeCredentials({ ...VCENTER_LOGIN, password: `${VCENTER_LOGIN.password}\r\n` });
  await untilError(
    claim,
    'ImageNotFound',
    /no template "lost"; correct spec.images of CloudAccount/,
  );
  await team.editAccount({ images: team.account.spec.images });
  await untilError(
    claim,
    'NetworkNotFound',
    /no network "VM Netwrok" \(it has .*VM Network.*vcenterNetwork/,
  );
  expect(await fetchClaimedCluster(claim)).toBeUndefined();

  await editClaim(claim, withBlock({ vcenterNetwork: null }));
  await untilStatus(clusterClaims, claim, { phase: 'Awaiting', message: 'Waiting for approval' });
  await decide(claim, 'Approved');
  await untilError(claim, 'QuotaExceeded', /CloneVM_Task failed with NoDiskSpace.* make room/);
});

describe('bad input', () => {
  test.each([
    [{ vcenterTemplate: 'DC0_H0_VM1' }, 'ImageNotFound', /is a VM and not a template/],
    [
      { vcenterDataCenter: 'DC9', vcenterTemplate: `/DC0/${TEMPLATE}` },
      'DatacenterNotFound',
      /no datacenter "DC9"/,
    ],
    [
      { vcenterThumbprint: 'AB'.repeat(20) },
      'CertificateRefused',
      /has the thumbprint [\dA-F]{40}, not ABAB.*vcenterThumbprint/,
    ],
    [{ vcenterTemplate: 'lost' }, 'ImageNotFound', /no template "lost"; correct .*vcenterTemplate/],
    [{ vcenterDataCenter: 'DC9' }, 'DatacenterNotFound', /no datacenter "DC9"/],
    [{ vcenterDataStore: 'lost' }, 'DatastoreNotFound', /it has LocalDS_0/],
    [{ vcenterFolder: 'DC0_H0_VM0' }, 'FolderNotFound', /no folder "DC0_H0_VM0"/],
    [
      { vcenterResourcePool: 'Resources' },
      'ResourcePoolNotFound',
      /has 2 of resource pool "Resources"; give its path/,
    ],
  ])('%j is refused with a message that names the mistake', async (block, reason, text) => {
    await expect(preflight(block)).rejects.toMatchObject(stalled(reason, text));
    expect(team.gate.actions().filter((action) => action.endsWith('_Task'))).toEqual([]);
  });

  test("a disk smaller than the template's is refused, and with no size given the template's stays", async () => {
    const large = await cloneVm(await findInVcenter(TEMPLATE), team.vmFolder, 'large');
    const [disk] = disksOf(await readVm(large));
    await vcenter.run('ReconfigVM_Task', large, {
      spec: { deviceChange: { operation: 'edit', device: { ...disk, capacityInKB: 30 * GIB } } },
    });
    const vcenterTemplate = `${team.namespace}/large`;
    await vcenter.call('MarkAsTemplate', large, {}, z.unknown());
    await expect(preflight({ vcenterTemplate, vcenterDiskSize: 25 })).rejects.toMatchObject(
      stalled('DiskTooSmall', /vcenterDiskSize to 30 or more/),
    );
    await expect(preflight({ vcenterTemplate })).resolves.toBe(vcenterTemplate);
    await destroyVm(large);
  });

  test('a wrong default is blamed on the account', async () => {
    await team.editAccount({ vsphere: { resourcePool: 'DC0_C0/Resource' } });
    await expect(preflight({})).rejects.toMatchObject(
      stalled(
        'ResourcePoolNotFound',
        `correct spec.vsphere.resourcePool of CloudAccount ${team.namespace}`,
      ),
    );
  });

  test('an address that a VM has is refused', async () => {
    const other = await cloneVm(await findInVcenter(TEMPLATE), team.vmFolder, 'other');
    const vcenterKcpIp = freeAddress();
    await vcenter.run('ReconfigVM_Task', other, {
      spec: {
        extraConfig: {
          key: 'SET.guest.ipAddress',
          value: { $type: 'xsd:string', $text: vcenterKcpIp },
        },
      },
    });
    await expect(preflight({ vcenterKcpIp })).rejects.toMatchObject(
      stalled('AddressTaken', 'a VM has the address'),
    );
    await destroyVm(other);
  });
});

describe("the account's password", () => {
  test('never goes to a vCenter that only the claim names, whatever thumbprint it gives', async () => {
    const decoy = await startVcenterGate();
    onTestFinished(decoy.close);
    const block = { vcenterIp: decoy.address, vcenterThumbprint: decoy.certificate.fingerprint256 };
    await untilError(
      await decide(await team.claim(withBlock(block)), 'Approved'),
      'AccountNotFound',
      `vcenterIp to ${team.gate.address}`,
    );
    expect(decoy.calls).toEqual([]);
  });

  test("goes only to a certificate that the account trusts, which a claim's thumbprint cannot widen", async () => {
    await team.editAccount({ vsphere: { thumbprint: null } });
    await expect(
      preflight({ vcenterThumbprint: team.gate.certificate.fingerprint256 }),
    ).rejects.toMatchObject(stalled('CertificateRefused', 'is not trusted'));
    const caBundle = (await loopbackIdentity()).ca;
    await team.editAccount({
      vsphere: { caBundle, server: team.gate.address.replace('127.0.0.1', 'localhost') },
    });
    await expect(preflight({})).rejects.toMatchObject(stalled('CertificateRefused', 'ALTNAME'));
    expect(team.gate.calls).toEqual([]);

    await team.editAccount({ vsphere: { server: team.gate.address } });
    await expect(preflight({})).resolves.toBe('slipway-v1.34.3-sandbox');
  });
});

test('many clusters share one login, renew it once when it expires, and log out at the end', async () => {
  const platformClients = new PlatformClients();
  const many = () =>
    Promise.all(Array.from({ length: 5 }, () => preflight({}, { platformClients })));
  let cookie;
  void team.gate.next('Login', async (forward) => {
    const answer = await forward();
    cookie = answer.headers.get('set-cookie').split(';')[0];
    return answer;
  });
  await many();
  expect(team.gate.timesCalled('Login')).toBe(1);

  await vcenter.connection.send(
    'Logout',
    { _this: new Ref('SessionManager', 'SessionManager') },
    cookie,
  );
  await many();
  expect(team.gate.timesCalled('Login')).toBe(2);
  await platformClients.close();
  expect(team.gate.timesCalled('Logout')).toBe(1);
});

test('a VM that cannot be powered on is sent no boot data', async () => {
  const draft = await draftCluster(team);
  await draft.prepare();
  await draft.launch(MASTER);
  team.gate.on('PowerOnVM_Task', () =>
    soapFault('NoPermission', { privilegeId: 'VirtualMachine.Interact.PowerOn' }),
  );
  await expect(
    draft.once((provider) => provider.sendBootData(MASTER, '#cloud-config\n')),
  ).rejects.toMatchObject(stalled('NotAuthorized', 'Interact.PowerOn'));
  const [{ ref }] = await vmsIn(team.vmFolder);
  expect((await readVm(ref))['config.extraConfig']).toMatchObject({ [GUESTINFO.bootData]: '' });
  await draft.tearDown();
});

test('a VM does not count as gone on another vCenter, or behind a folder that cannot be seen', async () => {
  const draft = await draftCluster(team, withBlock({ vcenterFolder: 'hidden' }));
  const remove = () => draft.once((provider) => provider.removeMachine(MASTER));
  const platformID = await draft.once((provider) => provider.identify());
  draft.cluster.status = { platformID, machines: [{ ...MASTER, providerID: 'vsphere://1' }] };
  await expect(remove()).rejects.toMatchObject({ reason: 'FolderNotFound' });
  draft.cluster.status.platformID = crypto.randomUUID();
  await expect(remove()).rejects.toMatchObject({ reason: 'PlatformChanged' });
  expect(platformID).toMatch(/^[\da-f-]{36}$/);
});

describe('a clone that is still being made', () => {
  /** Holds back the next clone, as a real one takes minutes, until someone has waited for its task. */
  async function startSlowClone(draft) {
    const task = new Ref('Task', 'task-slow');
    let finish;
    void team.gate.next('CloneVM_Task', (forward) => {
      finish = forward;
      team.gate.on('CloneVM_Task', () => soapFault('DuplicateName'));
    });
    await expect(
      draft.once((provider) => provider.ensureMachine(WORKER, draft.cluster.status.image)),
    ).rejects.toThrow('cannot reach');
    const template = await findInVcenter(TEMPLATE);
    team.gate.on(
      'RetrievePropertiesEx',
      async (
        forward,
        {
          specSet: {
            objectSet: { obj },
            propSet,
          },
        },
      ) => {
        if (obj.id === template.id && propSet.pathSet === 'recentTask') {
          return propertyAnswer(obj, 'recentTask', {
            $type: 'ArrayOfManagedObjectReference',
            ManagedObjectReference: task,
          });
        }
        if (obj.id !== task.id) return forward();
        await finish?.();
        finish = undefined;
        return propertyAnswer(obj, 'info', { $type: 'TaskInfo', state: 'success' });
      },
    );
  }

  test('is waited for and taken up by the next try', async () => {
    const draft = await draftCluster(team);
    await draft.prepare();
    await startSlowClone(draft);
    const { nodeName } = await draft.once((provider) =>
      provider.ensureMachine(WORKER, draft.cluster.status.image),
    );
    expect((await vmsIn(team.vmFolder)).map(({ name }) => name)).toEqual([nodeName]);
    await draft.tearDown();
  });

  test('is waited for and destroyed by a teardown', async () => {
    const draft = await draftCluster(team);
    await draft.prepare();
    await startSlowClone(draft);
    await draft.once((provider) => provider.removeMachine(WORKER));
    expect(team.gate.actions().filter((action) => /^(Clone|Destroy_)/.test(action))).toEqual([
      'CloneVM_Task',
      'Destroy_Task',
    ]);
  });
});

test("someone else's VM with our name is left alone, and a persistent volume is detached before ours is destroyed", async () => {
  const draft = await draftCluster(team);
  await draft.prepare();
  const { nodeName } = await draft.launch(MASTER);
  const [ours] = await vmsIn(team.vmFolder);
  await addDisk(ours.ref, 5, GIB);
  const theirs = await cloneVm(
    await findInVcenter(TEMPLATE),
    team.vmFolder,
    nodeName.replace('master', 'worker'),
  );
  await expect(draft.launch(WORKER)).rejects.toMatchObject(stalled('NameTaken', 'left alone'));

  const attached = team.gate.next('Destroy_Task', async (forward) => {
    expect(disksOf(await readVm(ours.ref)).map(({ unitNumber }) => unitNumber)).toEqual(['0']);
    return forward();
  });
  await draft.once((provider) => provider.removeMachine(WORKER));
  await draft.tearDown();
  await attached;
  const detached = team.gate.calls.findLast(({ action }) => action === 'ReconfigVM_Task').input.spec
    .deviceChange;
  expect(detached).toMatchObject({ operation: 'remove', device: { unitNumber: '5' } });
  expect(detached.fileOperation).toBeUndefined();
  await destroyVm(theirs);
});

test('in the simulator, each clone has a disk of its own, so that tests can destroy VMs side by side', async () => {
  const template = await findInVcenter(TEMPLATE);
  const clones = [];
  for (const name of ['a', 'b']) {
    clones.push(await cloneVm(template, team.vmFolder, `${team.namespace}-${name}`));
  }
  for (const clone of clones) {
    const vm = await readVm(clone);
    expect(disksOf(vm)[0].backing.fileName).toContain(vm.name);
    await destroyVm(clone);
  }
});
