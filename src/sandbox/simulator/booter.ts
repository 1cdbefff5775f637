import { connect } from 'node:net';
import { pipeline, type Duplex } from 'node:stream';
import { API_PORT } from '../../api/names.ts';
import { ETCD_PORT } from '../../clusters/kubeadm/etcd.ts';
import { messageOf, required } from '../../common/failures.ts';
import { valueAt } from '../../common/json.ts';
import type { Logger } from '../../common/log.ts';
import { minorOf } from '../../common/versions.ts';
import { KubeClient } from '../../kube/client.ts';
import { publicKeyPin, type KeyPair } from '../../pki/certificates.ts';
import { controllersOf, startControlPlane } from '../clusters/control-plane.ts';
import { addNode, setNodeUp } from '../clusters/nodes.ts';
import type { SandboxFolder } from '../folder.ts';
import { Processes } from '../processes/processes.ts';
import {
  extraArgsSchema,
  pairsIn,
  readBootData,
  type Files,
  type Init,
  type Join,
} from './boot-data.ts';
import { simulateCloudController } from './kubernetes/cloud-controller.ts';
import { EtcdStandIn } from './kubernetes/etcd-stand-in.ts';
import {
  downloadConfiguration,
  mayReachKubelets,
  mirrorStaticPods,
  uploadConfiguration,
  uploadInit,
} from './kubernetes/kubeadm-objects.ts';
import { serveKubeletPort } from './kubernetes/kubelet-port.ts';
import { simulateKubelets } from './kubernetes/kubelets.ts';
import { type SimulatedMachine, versionIn } from './machine.ts';
import { checkSnapshot } from './snapshot.ts';

interface BootedCluster {
  name: string;
  admin: KubeClient;
  ca: KeyPair;
  etcd: EtcdStandIn;
  kubeletPort: number;
  /** By machine id. */
  nodes: Map<string, { name: string; isUp: boolean; apiServerVersion?: string }>;
  stop: AbortController;
}

const NODE_GROUP = 'system:bootstrappers:kubeadm:default-node-token';

/** Does for each new machine what cloud-init and kubeadm would. A machine with wrong boot data never becomes a Node. */
export class Booter {
  readonly #folder: SandboxFolder;
  readonly #log: Logger;
  /** By endpoint. */
  readonly #clusters = new Map<string, BootedCluster>();
  /** The clusters that have lost their quorum, by endpoint. */
  readonly #stopped = new Map<string, BootedCluster>();
  /** Machines that are booting, have booted or have failed to. None boots twice. */
  readonly #started = new Set<string>();

  constructor(folder: SandboxFolder, log: Logger) {
    this.#folder = folder;
    this.#log = log;
  }

  portOf(endpoint: string): number | undefined {
    const cluster = this.#clusters.get(endpoint);
    return cluster && Number(new URL(cluster.admin.endpoint.server).port);
  }

  /** Boots the machines that are new, marks the nodes of those that are gone, and stops a cluster that has lost quorum. */
  async sync(machines: SimulatedMachine[]): Promise<void> {
    const running = new Set(machines.map(({ id }) => id));
    for (const [endpoint, cluster] of this.#clusters) {
      const changed = [...cluster.nodes]
        .filter(([id, { isUp }]) => isUp !== running.has(id))
        .map(([, node]) => node);
      for (const node of changed) {
        node.isUp = !node.isUp;
        cluster.etcd.setUp(node.name, node.isUp);
      }
      if (cluster.etcd.hasQuorum) {
        for (const { name, isUp } of changed) await setNodeUp(cluster.admin, name, isUp);
      } else {
        await this.#shutDown(endpoint, cluster);
      }
    }
    for (const machine of machines.filter(({ id }) => !this.#started.has(id))) {
      this.#started.add(machine.id);
      this.#boot(machine).catch((error: unknown) =>
        this.#log.error({ machine: machine.id, error: messageOf(error) }, 'did not boot'),
      );
    }
  }

  async #boot(machine: SimulatedMachine): Promise<void> {
    const text = await machine.bootData();
    if (text === undefined) {
      // The machine is still waiting for its boot data, so the next sync tries it again.
      this.#started.delete(machine.id);
      return;
    }
    const { files, kubeadm, annotations } = readBootData(text);
    const { name, kubeletExtraArgs, taints } = kubeadm.nodeRegistration;
    if (kubeletExtraArgs['provider-id'] !== machine.providerID) {
      throw new Error("the boot data has another machine's provider id");
    }
    const cluster =
      kubeadm.kind === 'InitConfiguration'
        ? await this.#init(machine, kubeadm, files)
        : await this.#join(machine, kubeadm, files);
    const isMaster = kubeadm.kind === 'InitConfiguration' || kubeadm.controlPlane !== undefined;
    const [image, configuration] = await Promise.all([
      machine.image(),
      downloadConfiguration(cluster.admin),
    ]);
    const version = versionIn(image) ?? configuration.version;
    if (minorOf(version) !== minorOf(configuration.version)) {
      throw new Error(`kubeadm ${version} cannot join a cluster of ${configuration.version}`);
    }
    const etcdMember =
      isMaster && kubeadm.kind !== 'InitConfiguration' ? cluster.etcd.add() : undefined;
    if (image.includes('broken')) throw new Error('the kubelet of this image does not start');
    await etcdMember?.start(name, configuration.certificateLifetimeMs);
    cluster.nodes.set(machine.id, {
      name,
      isUp: true,
      ...(isMaster && { apiServerVersion: version }),
    });
    if (isMaster) await mirrorStaticPods(cluster.admin, name, configuration.version);
    await addNode(cluster.admin, {
      name,
      annotations,
      labels: pairsIn(kubeletExtraArgs['node-labels']?.split(',') ?? []),
      taints,
      providerID: machine.providerID,
      address: machine.address,
      isMaster,
      version,
      kubeletPort: cluster.kubeletPort,
      isUninitialized: hasExternalCloud(kubeadm),
    });
    this.#log.info({ machine: machine.id, cluster: cluster.name }, 'booted');
  }

  async #init(machine: SimulatedMachine, init: Init, files: Files): Promise<BootedCluster> {
    const {
      controlPlaneEndpoint: endpoint,
      networking,
      nodeRegistration: { name: nodeName },
    } = init;
    if (this.#clusters.has(endpoint)) {
      throw new Error(`a second machine ran kubeadm init for ${endpoint}`);
    }
    if (!(await machine.isBehind(endpoint))) {
      throw new Error(`${endpoint} does not lead to this machine`);
    }
    // The stand-in for etcd stores nothing, so a restore brings back the data that the cluster had last.
    const restored = (await checkSnapshot(files))
      ? required(this.#stopped.get(endpoint), `the data of ${endpoint}`)
      : undefined;
    const name = restored?.name ?? `built-${machine.id}`;
    const pki = masterKeys(files);
    const hosts = [endpoint.replace(/:\d+$/, '')];
    const admin = KubeClient.to(
      await startControlPlane(this.#folder, name, {
        runsWorkloads: true,
        pki,
        hosts,
        serviceCIDR: networking.serviceSubnet,
        runtimeConfig: extraArgsSchema.parse(valueAt(init, 'apiServer', 'extraArgs') ?? [])[
          'runtime-config'
        ],
      }),
    );
    await (restored ? uploadConfiguration(admin, init) : uploadInit(admin, init));
    const stop = new AbortController();
    const etcd = new EtcdStandIn(pki.etcd, this.#log.child({ cluster: name }));
    await etcd.add().start(nodeName, (await downloadConfiguration(admin)).certificateLifetimeMs);
    const nodes: BootedCluster['nodes'] = new Map([
      ...(restored?.nodes ?? []),
      [machine.id, { name: nodeName, isUp: true }],
    ]);
    const isAuthorized = (): Promise<boolean> => {
      const running = [...nodes.values()].filter(({ isUp }) => isUp);
      const versions = running.flatMap(({ apiServerVersion }) => apiServerVersion ?? []);
      return mayReachKubelets(admin, versions);
    };
    const kubeletPort = await serveKubeletPort(
      pki.ca,
      stop.signal,
      isAuthorized,
      (pod, port, socket) => {
        if (port === ETCD_PORT) etcd.connect(pod.replace(/^etcd-/, ''), socket);
        else if (port === API_PORT) relayToApiServer(admin, socket);
        else socket.destroy();
      },
    );
    const cluster = { name, admin, ca: pki.ca, etcd, kubeletPort, nodes, stop };
    this.#clusters.set(endpoint, cluster);
    simulateKubelets(admin, this.#log, cluster.stop.signal);
    if (hasExternalCloud(init)) simulateCloudController(admin, this.#log, cluster.stop.signal);
    return cluster;
  }

  async #join(
    machine: SimulatedMachine,
    { discovery, controlPlane }: Join,
    files: Files,
  ): Promise<BootedCluster> {
    const { apiServerEndpoint: endpoint, token, caCertHashes } = discovery.bootstrapToken;
    const cluster = this.#clusters.get(endpoint);
    if (!cluster) throw new Error(`no cluster answers at ${endpoint}`);
    if (!caCertHashes.includes(publicKeyPin(cluster.ca.cert))) {
      throw new Error("the boot data does not pin the cluster's CA");
    }

    const joiner = KubeClient.to({ ...cluster.admin.endpoint, credentials: { token } });
    const review = await joiner
      .send<{ status: { userInfo: { groups: string[] } } }>({
        method: 'POST',
        path: '/apis/authentication.k8s.io/v1/selfsubjectreviews',
        body: {},
      })
      .finally(() => joiner.close());
    if (!review.status.userInfo.groups.includes(NODE_GROUP)) {
      throw new Error('the bootstrap token may not add a node');
    }

    if (controlPlane) {
      if (masterKeys(files).ca.key !== cluster.ca.key) {
        throw new Error("the boot data has another cluster's keys");
      }
      if (!(await machine.isBehind(endpoint))) {
        throw new Error(`${endpoint} does not lead to this machine`);
      }
    }
    return cluster;
  }

  async #shutDown(endpoint: string, cluster: BootedCluster): Promise<void> {
    const { name, admin, stop } = cluster;
    this.#clusters.delete(endpoint);
    this.#stopped.set(endpoint, cluster);
    stop.abort();
    admin.close();
    const processes = new Processes(this.#folder);
    await Promise.all([name, controllersOf(name)].map((each) => processes.kill(each)));
  }
}

/** A built cluster has one real API server, which answers for every master. */
function relayToApiServer({ endpoint }: KubeClient, socket: Duplex): void {
  const server = connect(Number(new URL(endpoint.server).port), '127.0.0.1');
  pipeline(socket, server, socket, () => undefined);
}

const hasExternalCloud = ({ nodeRegistration }: Init | Join): boolean =>
  nodeRegistration.kubeletExtraArgs['cloud-provider'] === 'external';

function masterKeys(files: Files): Record<'ca' | 'etcd' | 'serviceAccounts', KeyPair> {
  const pair = (certFile: string, keyFile: string): KeyPair => {
    const [cert, key] = [certFile, keyFile].map((file) => files.get(`/etc/kubernetes/pki/${file}`));
    if (!cert || !key) throw new Error(`the boot data lacks ${certFile} or ${keyFile}`);
    return { cert, key };
  };
  // The simulator does not use this pair, but kubeadm would fail without it.
  pair('front-proxy-ca.crt', 'front-proxy-ca.key');
  return {
    ca: pair('ca.crt', 'ca.key'),
    etcd: pair('etcd/ca.crt', 'etcd/ca.key'),
    serviceAccounts: pair('sa.pub', 'sa.key'),
  };
}
