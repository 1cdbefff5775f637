// The membership of a built cluster's etcd, with etcd's own rules and its JSON gateway. It stores nothing.
import { hash, randomBytes } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { createServer, type Server } from 'node:https';
import type { Duplex } from 'node:stream';
import { text } from 'node:stream/consumers';
import type { TLSSocket } from 'node:tls';
import { z } from 'zod';
import type { Logger } from '../../../common/log.ts';
import { issueCertificate, type KeyPair } from '../../../pki/certificates.ts';

interface Member {
  ID: string;
  /** Absent until it has started. */
  name?: string;
  isLearner?: true;
  isUp?: boolean;
  server?: Server;
}

const VERSION = '3.6.5';

/** Large enough that storing a snapshot takes two Secrets. */
const SNAPSHOT = { pieces: 32, pieceBytes: 32 * 1024 };

const requestSchema = z.object({ ID: z.string().optional(), targetID: z.string().optional() });

export class EtcdStandIn {
  readonly #ca: KeyPair;
  readonly #log: Logger;
  readonly #clients = new Set<string | undefined>();
  #members: Member[] = [];
  #leader?: Member;

  constructor(ca: KeyPair, log: Logger) {
    this.#ca = ca;
    this.#log = log;
  }

  get hasQuorum(): boolean {
    const voters = this.#members.filter(({ isLearner }) => !isLearner);
    return 2 * voters.filter(({ isUp }) => isUp).length > voters.length;
  }

  /** Adds a member as kubeadm does: only to a healthy cluster, and as a learner until `start` is called. */
  add(): { start: (name: string, lifetimeMs?: number) => Promise<void> } {
    if (this.#members.some(({ isUp }) => !isUp)) {
      throw new Error('etcd has a member that is not healthy');
    }
    const member: Member = { ID: randomBytes(8).readBigUInt64BE().toString(), isLearner: true };
    this.#members.push(member);
    return {
      start: async (name, lifetimeMs) => {
        const identity = await issueCertificate(this.#ca, {
          commonName: name,
          hosts: ['localhost'],
          lifetimeMs,
        });
        const server = createServer(
          { ...identity, ca: this.#ca.cert, requestCert: true },
          (request, response) => {
            this.#serve(member, request, response).catch(() => response.destroy());
          },
        );
        Object.assign(member, { name, server, isLearner: undefined, isUp: true });
        this.#leader ??= member;
      },
    };
  }

  setUp(name: string, isUp: boolean): void {
    for (const member of this.#members) if (member.name === name) member.isUp = isUp;
    if (!this.#leader?.isUp) this.#leader = this.#members.find((member) => member.isUp);
  }

  connect(name: string, socket: Duplex): void {
    const member = this.#members.find((each) => each.name === name && each.isUp);
    if (!member?.server?.emit('connection', socket)) socket.destroy();
  }

  async #serve(member: Member, request: IncomingMessage, response: ServerResponse): Promise<void> {
    const client = (request.socket as TLSSocket).getPeerX509Certificate()?.serialNumber;
    if (!this.#clients.has(client)) this.#log.info('etcd has a new client');
    this.#clients.add(client);
    const { ID, targetID } = requestSchema.parse(JSON.parse((await text(request)) || '{}'));
    const answer = (body: object, status = 200): void => {
      response.writeHead(status).end(JSON.stringify(body));
    };
    const find = (id?: string): Member | undefined => this.#members.find((each) => each.ID === id);
    switch (request.url) {
      case '/health':
        return answer({ health: String(this.hasQuorum) }, this.hasQuorum ? 200 : 503);
      case '/v3/cluster/member/list':
        return answer({
          members: this.#members.map((each) => ({
            ID: each.ID,
            name: each.name,
            isLearner: each.isLearner,
          })),
        });
      case '/v3/maintenance/status':
        return answer({
          header: { member_id: member.ID },
          leader: this.#leader?.ID,
          version: VERSION,
        });
      case '/v3/maintenance/transfer-leadership':
        if (member !== this.#leader) return answer({ error: 'etcdserver: not leader' }, 412);
        this.#leader = find(targetID);
        return answer({});
      case '/v3/cluster/member/remove': {
        const leaving = find(ID);
        if (!leaving) return answer({ error: 'etcdserver: member not found' }, 404);
        this.#members = this.#members.filter((each) => each !== leaving);
        this.#log.info(
          { member: leaving.name, wasLeader: leaving === this.#leader },
          'etcd lost a member',
        );
        return answer({});
      }
      case '/v3/maintenance/snapshot': {
        const pieces = Array.from({ length: SNAPSHOT.pieces }, () =>
          randomBytes(SNAPSHOT.pieceBytes),
        );
        for (const piece of [...pieces, hash('sha256', Buffer.concat(pieces), 'buffer')]) {
          response.write(`${JSON.stringify({ result: { blob: piece.toString('base64') } })}\n`);
        }
        response.end();
        return;
      }
      default:
        return answer({ error: 'Not Found' }, 404);
    }
  }
}
