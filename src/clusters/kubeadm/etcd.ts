// The etcd that kubeadm runs on each master, through its JSON gateway. The way there is a forwarded
// port, so the hub needs no route to the masters.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { request, type IncomingMessage } from 'node:http';
import { createInterface } from 'node:readline';
import { json, text } from 'node:stream/consumers';
import { connect, type TLSSocket } from 'node:tls';
import { z } from 'zod';
import { truncate } from '../../common/text.ts';
import type { KubeClient } from '../../kube/client.ts';
import type { KeyPair } from '../../pki/certificates.ts';
import type { EtcdMember } from './etcd-quorum.ts';

export const ETCD_PORT = 2379;
const CALL_DEADLINE_MS = 5000;
const CHECKSUM_BYTES = 32;

const memberList = z.object({
  members: z.array(
    z.object({
      ID: z.string(),
      name: z.string().default(''),
      isLearner: z.boolean().default(false),
    }),
  ),
});
const memberStatus = z.object({
  header: z.object({ member_id: z.string() }),
  leader: z.string().optional(),
});
const snapshotPiece = z.object({ result: z.object({ blob: z.base64().default('') }) });

export interface EtcdCredentials extends KeyPair {
  ca: string;
}

export interface LiveMember extends EtcdMember {
  /** kubeadm issues all of a master's certificates together, so this one speaks for the rest. */
  certificateExpiresAt?: number;
}

/** A member is addressed by the name of its Node. */
export class EtcdClient {
  readonly #cluster: KubeClient;
  readonly #access: EtcdCredentials;
  readonly #signal: AbortSignal;

  constructor(cluster: KubeClient, access: EtcdCredentials, signal: AbortSignal) {
    this.#cluster = cluster;
    this.#access = access;
    this.#signal = signal;
  }

  /** Undefined if none on these nodes answers. A member elsewhere counts as unhealthy. */
  async members(nodes: readonly string[]): Promise<LiveMember[] | undefined> {
    const answers = await Promise.all(
      nodes.map((node) => this.#examine(node).catch(() => undefined)),
    );
    this.#signal.throwIfAborted();
    const answered = answers.filter((answer) => answer !== undefined);
    // One that is cut off, or was removed, has an old list.
    const witness = answered.find(({ isHealthy }) => isHealthy) ?? answered[0];
    return witness?.members.map(({ ID: id, name, isLearner }) => {
      const { isHealthy = false, certificateExpiresAt } =
        answered.find(({ node }) => node === name) ?? {};
      return { id, name, isLearner, isHealthy, certificateExpiresAt };
    });
  }

  /** Spares the cluster an election. */
  async handOverLeadership(node: string, successor: EtcdMember): Promise<void> {
    const { header, leader } = memberStatus.parse(await this.#call(node, '/v3/maintenance/status'));
    if (leader !== header.member_id) return;
    await this.#call(node, '/v3/maintenance/transfer-leadership', { targetID: successor.id });
  }

  async remove({ id }: EtcdMember, through: string): Promise<void> {
    await this.#call(through, '/v3/cluster/member/remove', { ID: id });
  }

  /** The file that `etcdutl snapshot restore` takes. It fails at its end unless the checksum holds. */
  async *snapshot(node: string): AsyncGenerator<Buffer> {
    const response = await this.#post(node, '/v3/maintenance/snapshot', {}, this.#signal);
    const checksum = createHash('sha256');
    let last = Buffer.alloc(0);
    try {
      for await (const line of createInterface({ input: response })) {
        const piece = snapshotPiece.safeParse(JSON.parse(line)).data;
        if (!piece) break;
        checksum.update(last);
        yield (last = Buffer.from(piece.result.blob, 'base64'));
      }
    } finally {
      response.destroy();
    }
    if (last.length !== CHECKSUM_BYTES || !checksum.digest().equals(last)) {
      throw new Error(`the snapshot from etcd on ${node} was cut short`);
    }
  }

  async #examine(node: string) {
    const health = await this.#send(node, 'GET', '/health', undefined, this.#deadline());
    const certificate = (health.socket as TLSSocket).getPeerX509Certificate();
    health.destroy();
    const { members } = memberList.parse(await this.#call(node, '/v3/cluster/member/list'));
    return {
      node,
      members,
      isHealthy: health.statusCode === 200,
      certificateExpiresAt: certificate?.validToDate.getTime(),
    };
  }

  async #call(node: string, path: string, body: object = {}): Promise<unknown> {
    return json(await this.#post(node, path, body, this.#deadline()));
  }

  async #post(
    node: string,
    path: string,
    body: object,
    signal: AbortSignal,
  ): Promise<IncomingMessage> {
    const response = await this.#send(node, 'POST', path, JSON.stringify(body), signal);
    if (response.statusCode === 200) return response;
    throw new Error(`etcd on ${node} refused ${path}: ${truncate(await text(response), 300)}`);
  }

  async #send(
    node: string,
    method: string,
    path: string,
    body: string | undefined,
    signal: AbortSignal,
  ): Promise<IncomingMessage> {
    const socket = await this.#cluster.forward(
      { namespace: 'kube-system', name: `etcd-${node}` },
      ETCD_PORT,
    );
    const secure = connect({ ...this.#access, socket, servername: 'localhost' });
    secure.once('close', () => socket.destroy());
    const sent = request({
      method,
      path,
      host: 'localhost',
      signal,
      createConnection: () => secure,
    });
    // An error after the answer has begun reaches its reader.
    sent.on('error', () => undefined).end(body);
    const [response] = (await once(sent, 'response')) as [IncomingMessage];
    return response;
  }

  #deadline(): AbortSignal {
    return AbortSignal.any([this.#signal, AbortSignal.timeout(CALL_DEADLINE_MS)]);
  }
}
