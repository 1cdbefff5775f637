// A client for the JSON gateway of the etcd that kubeadm runs on each master. It connects through a
// port that the API server forwards, so the hub needs no route to the masters.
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
/** A master that dies during a snapshot may leave the connection open. */
const SNAPSHOT_SILENCE_MS = 180_000;
/** A snapshot ends with the SHA-256 of all that comes before. */
export const ETCD_CHECKSUM_BYTES = 32;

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
const memberVersion = z.object({ version: z.string() });
const snapshotPiece = z.object({ result: z.object({ blob: z.base64().default('') }) });

export interface EtcdCredentials extends KeyPair {
  ca: string;
}

/** A member is addressed by the name of its Node. */
export class EtcdClient {
  readonly #cluster: KubeClient;
  readonly #credentials: EtcdCredentials;
  readonly #signal: AbortSignal;

  constructor(cluster: KubeClient, credentials: EtcdCredentials, signal: AbortSignal) {
    this.#cluster = cluster;
    this.#credentials = credentials;
    this.#signal = signal;
  }

  /** Undefined if no member on these Nodes answers. A member on any other Node counts as unhealthy. */
  async listMembers(nodes: readonly string[]): Promise<EtcdMember[] | undefined> {
    const answers = await Promise.all(
      nodes.map((node) => this.#probe(node).catch(() => undefined)),
    );
    this.#signal.throwIfAborted();
    const answered = answers.filter((answer) => answer !== undefined);
    // A member that is cut off, or was removed, has an old list.
    const source = answered.find(({ isHealthy }) => isHealthy) ?? answered[0];
    return source?.members.map(({ ID: id, name, isLearner }) => {
      const { isHealthy = false, certificateExpiresAt } =
        answered.find(({ node }) => node === name) ?? {};
      return { id, name, isLearner, isHealthy, certificateExpiresAt };
    });
  }

  /** If the member on `node` is the leader, makes `successor` the leader, so that no election is needed. */
  async handOverLeadership(node: string, successor: EtcdMember): Promise<void> {
    const { header, leader } = memberStatus.parse(await this.#call(node, '/v3/maintenance/status'));
    if (leader !== header.member_id) return;
    await this.#call(node, '/v3/maintenance/transfer-leadership', { targetID: successor.id });
  }

  async removeMember({ id }: EtcdMember, viaNode: string): Promise<void> {
    await this.#call(viaNode, '/v3/cluster/member/remove', { ID: id });
  }

  async fetchVersion(node: string): Promise<string> {
    return memberVersion.parse(await this.#call(node, '/v3/maintenance/status')).version;
  }

  /** Streams the file that `etcdutl snapshot restore` takes. The last piece is a checksum, and the stream throws if that is wrong. */
  async *streamSnapshot(node: string): AsyncGenerator<Buffer> {
    const response = await this.#post(node, '/v3/maintenance/snapshot', {}, this.#signal);
    response.setTimeout(SNAPSHOT_SILENCE_MS, () =>
      response.destroy(new Error(`etcd on ${node} went silent during the snapshot`)),
    );
    const checksum = createHash('sha256');
    let last = Buffer.alloc(0);
    try {
      for await (const line of createInterface({ input: response })) {
        const piece = snapshotPiece.safeParse(JSON.parse(line)).data;
        if (!piece) break;
        checksum.update(last);
        last = Buffer.from(piece.result.blob, 'base64');
        yield last;
      }
    } finally {
      response.destroy();
    }
    if (last.length !== ETCD_CHECKSUM_BYTES || !checksum.digest().equals(last)) {
      throw new Error(`the snapshot from etcd on ${node} was cut short`);
    }
  }

  async #probe(node: string) {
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
    const secure = connect({ ...this.#credentials, socket, servername: 'localhost' });
    secure.once('close', () => socket.destroy());
    const sent = request({
      method,
      path,
      host: 'localhost',
      signal,
      createConnection: () => secure,
    });
    // Once the response has begun, its reader gets any error, so the request may ignore it.
    sent.on('error', () => undefined).end(body);
    const [response] = (await once(sent, 'response')) as [IncomingMessage];
    return response;
  }

  #deadline(): AbortSignal {
    return AbortSignal.any([this.#signal, AbortSignal.timeout(CALL_DEADLINE_MS)]);
  }
}
