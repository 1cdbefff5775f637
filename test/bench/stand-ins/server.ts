// The process that serves all stand-ins, each under a path of its own. stand-ins.ts starts and steers it.
import { once } from 'node:events';
import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { FIXED_ANSWERS, SERVED } from './discovery.ts';
import { Member, Refusal } from './member.ts';
import { pageOf } from './population.ts';

/** An API server compresses no answer that is smaller. */
const COMPRESS_FROM_BYTES = 128 * 1024;
const PATH =
  /^\/(?:api\/v1|apis\/[^/]+\/[^/]+)(?:\/namespaces\/([^/]+)(?=\/))?\/([^/]+)(?:\/([^/]+))?$/;
/** What the monitors ask of every member, whether or not anything has changed. */
const ROUTINE = /^\/(version|livez|readyz)|\/(nodes|kube-system)$|\/infrastructures/;

/** By name: the `api`, its `size`, the count of its `requests`, its open `sockets`, and `isDown`. */
const members = new Map();
let latencyMs = 0;
let onStored = () => {};

async function handle(request, response) {
  const { pathname, searchParams } = new URL(request.url, 'https://127.0.0.1');
  const [, name, path] = /^\/([^/]*)(.*)/.exec(pathname);
  const member = members.get(name);
  if (!member || member.isDown) return request.socket.destroy();
  const [, namespace, plural, objectName] = PATH.exec(path) ?? [];
  const target = { ...Object.fromEntries(searchParams), plural, namespace, name: objectName };
  if (!target.watch && !ROUTINE.test(path)) member.requests++;
  const body = Number(request.headers['content-length']) > 0 ? await json(request) : undefined;
  await sleep(latencyMs);
  try {
    if (FIXED_ANSWERS.has(path)) return send(response, 200, FIXED_ANSWERS.get(path));
    if (!SERVED.has(plural)) throw new Refusal(404, 'NotFound');
    if (target.watch) return stream(member, target, response);
    send(response, 200, answer(member, request, target, body));
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    send(response, error.status.code, error.status);
  }
}

const viewFor = ({ headers }) =>
  headers.accept?.includes('PartialObjectMetadata')
    ? ({ metadata }) => ({ apiVersion: 'meta.k8s.io/v1', kind: 'PartialObjectMetadata', metadata })
    : (object) => object;

function answer({ api, size }, request, target, body) {
  const view = viewFor(request);
  const { method, headers } = request;
  if (method === 'GET' && target.name) return view(api.get(target));
  if (method === 'GET' && target.plural in size) return pageOf(size, target);
  if (method === 'GET') {
    const { metadata, items } = api.list(target);
    return { metadata, items: items.map(view) };
  }
  if (method === 'POST') return api.create(target, body);
  if (method === 'DELETE') return api.delete(target);
  if (headers['content-type'].includes('apply-patch')) return view(api.apply(target, body));
  if (headers['content-type'].includes('merge-patch')) return view(api.patch(target, body));
  throw new Refusal(400, `a stand-in does not know ${method} with ${headers['content-type']}`);
}

function send(response, code, content) {
  const text = typeof content === 'string' ? content : JSON.stringify(content);
  const isCompressed =
    text.length >= COMPRESS_FROM_BYTES && response.req.headers['accept-encoding']?.includes('gzip');
  response.statusCode = code;
  response.setHeader('content-type', 'application/json');
  if (isCompressed) response.setHeader('content-encoding', 'gzip');
  response.end(isCompressed ? gzipSync(text, { level: 1 }) : text);
}

function stream({ api, sockets }, target, response) {
  const { req: request } = response;
  if (request.socket.destroyed) return;
  const view = viewFor(request);
  const stop = api.watch(target, (type, object) =>
    response.write(`${JSON.stringify({ type, object: view(object) })}\n`),
  );
  response.flushHeaders();
  sockets.add(request.socket);
  const timer = setTimeout(
    () => {
      stop();
      response.end();
    },
    Number(target.timeoutSeconds ?? 1800) * 1000,
  );
  response.on('close', () => {
    stop();
    clearTimeout(timer);
    sockets.delete(request.socket);
  });
}

const commands = {
  async listen(options) {
    latencyMs = options.latencyMs;
    const server = createServer(
      { ...options.tls, keepAliveTimeout: 90_000 },
      (request, response) => void handle(request, response),
    );
    await once(server.listen({ host: '127.0.0.1', port: 0, backlog: 4096 }), 'listening');
    return server.address().port;
  },

  add(names, size) {
    for (const name of names) {
      const api = new Member((object) => onStored(name, object));
      members.set(name, { api, size, requests: 0, sockets: new Set() });
    }
  },

  /** Answers once each of `names` has stored this revision of a ConfigMap. */
  untilStored(names, { namespace, name }, revision) {
    const awaited = new Set(names);
    return new Promise((resolve) => {
      onStored = (member, { metadata, data }) => {
        const isIt = metadata.namespace === namespace && metadata.name === name;
        if (isIt && data?.revision === revision) awaited.delete(member);
        if (awaited.size === 0) resolve();
      };
    });
  },

  editByHand(name, key) {
    members.get(name).api.editByHand({ plural: 'configmaps', ...key }, 'revision', 'edited');
  },

  setDown(name, isDown) {
    const member = members.get(name);
    member.isDown = isDown;
    if (isDown) for (const socket of member.sockets) socket.destroy();
  },

  /** The requests so far, by member. Probes, inventories and watches are left out. */
  countRequests: () => Object.fromEntries([...members].map(([name, m]) => [name, m.requests])),
};

async function obey({ id, command, args }) {
  process.send({ id, result: await commands[command](...args) });
}

process.on('message', (message) => void obey(message));
process.on('disconnect', () => process.exit());
