import { messageOf } from '../../domain/failures.ts';
import { KubeClient } from '../../kube/client.ts';
import type { Logger } from '../../log.ts';
import { publicKeyPin, type KeyPair } from '../../pki/certificates.ts';
import { controllersOf, startControlPlane } from '../control-plane.ts';
import type { SandboxFolder } from '../folder.ts';
import { Processes } from '../processes.ts';
import { readBootData, type Files, type Init, type Join } from './boot-data.ts';
import { simulateKubelets } from './kubelets.ts';
import { addNode } from './nodes.ts';

/** A running machine on some simulated platform. */
export interface SimulatedMachine {
  id: string;
  providerID: string;
  address?: string;
  /** What cloud-init is handed, where that is only a stub that fetches the boot data. */
  userData?(): Promise<string>;
  /** Its cloud-config, or undefined while it is still waiting for one. */
  bootData(): Promise<string | undefined>;
  /** Whether traffic to this `host:port` would reach it. */
  isBehind(endpoint: string): Promise<boolean>;
}

interface BootedCluster {
  name: string;
  admin: KubeClient;
  ca: KeyPair;
  masters: Set<string>;
  stop: AbortController;
}

const NODE_GROUP = 'system:bootstrappers:kubeadm:default-node-token';

/** Does for each new machine what cloud-init and kubeadm would. Wrong boot data gives no node. */
export class Booter {
  readonly #folder: SandboxFolder;
  readonly #log: Logger;
  /** By endpoint. */
  readonly #clusters = new Map<string, BootedCluster>();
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

  /** Boots the machines that are new, and stops the clusters that have no master left. */
  async sync(machines: SimulatedMachine[]): Promise<void> {
    for (const [endpoint, cluster] of this.#clusters) {
      if (!machines.some(({ id }) => cluster.masters.has(id))) {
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
    if (text === undefined) return void this.#started.delete(machine.id);
    const { files, kubeadm, annotations } = readBootData(text);
    const { name, kubeletExtraArgs } = kubeadm.nodeRegistration;
    if (kubeletExtraArgs['provider-id'] !== machine.providerID) {
      throw new Error("its provider id is another machine's");
    }
    const cluster =
      kubeadm.kind === 'InitConfiguration'
        ? await this.#found(machine, kubeadm, files)
        : await this.#join(machine, kubeadm, files);
    await addNode(cluster.admin, {
      name,
      annotations,
      providerID: machine.providerID,
      address: machine.address,
      isMaster: cluster.masters.has(machine.id),
    });
    this.#log.info({ machine: machine.id, cluster: cluster.name }, 'booted');
  }

  async #found(
    machine: SimulatedMachine,
    { controlPlaneEndpoint: endpoint, networking }: Init,
    files: Files,
  ): Promise<BootedCluster> {
    if (this.#clusters.has(endpoint)) {
      throw new Error(`a second machine ran kubeadm init for ${endpoint}`);
    }
    if (!(await machine.isBehind(endpoint))) throw new Error(`${endpoint} does not lead to it`);
    const name = `built-${machine.id}`;
    const pki = masterKeys(files);
    const hosts = [endpoint.replace(/:\d+$/, '')];
    const admin = KubeClient.to(
      await startControlPlane(this.#folder, name, {
        runsWorkloads: true,
        pki,
        hosts,
        serviceCIDR: networking.serviceSubnet,
      }),
    );
    const cluster = {
      name,
      admin,
      ca: pki.ca,
      masters: new Set([machine.id]),
      stop: new AbortController(),
    };
    this.#clusters.set(endpoint, cluster);
    simulateKubelets(admin, this.#log, cluster.stop.signal);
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
      throw new Error("it does not trust the cluster's CA");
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
      throw new Error('its token may not add a node');
    }

    if (controlPlane) {
      if (masterKeys(files).ca.key !== cluster.ca.key) {
        throw new Error("it has another cluster's keys");
      }
      if (!(await machine.isBehind(endpoint))) throw new Error(`${endpoint} does not lead to it`);
      cluster.masters.add(machine.id);
    }
    return cluster;
  }

  async #shutDown(endpoint: string, { name, admin, stop }: BootedCluster): Promise<void> {
    this.#clusters.delete(endpoint);
    stop.abort();
    admin.close();
    const processes = new Processes(this.#folder);
    await Promise.all([name, controllersOf(name)].map((each) => processes.kill(each)));
  }
}

function masterKeys(files: Files): { ca: KeyPair; serviceAccounts: KeyPair } {
  const pair = (certFile: string, keyFile: string): KeyPair => {
    const [cert, key] = [certFile, keyFile].map((file) => files.get(`/etc/kubernetes/pki/${file}`));
    if (!cert || !key) throw new Error(`it was not given ${certFile} and ${keyFile}`);
    return { cert, key };
  };
  pair('etcd/ca.crt', 'etcd/ca.key');
  pair('front-proxy-ca.crt', 'front-proxy-ca.key');
  return { ca: pair('ca.crt', 'ca.key'), serviceAccounts: pair('sa.pub', 'sa.key') };
}
