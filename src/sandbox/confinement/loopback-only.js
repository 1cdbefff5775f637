// Loaded first by every Node process of a sandbox: a TCP connection to anything but this machine
// fails before its name is resolved. It is JavaScript, so that a built Slipway need not strip types.
import { Socket } from 'node:net';

/** Without a host, Node connects to localhost or to a Unix socket. */
const ALLOWED_HOSTS = ['127.0.0.1', '::1', 'localhost', ''];

const connect = /** @type {(this: Socket, ...args: unknown[]) => Socket} */ (
  Reflect.get(Socket.prototype, 'connect')
);

/**
 * @this {Socket}
 * @param {unknown[]} args `(port, host)` or `(options)`, which `net.connect` passes as one array
 */
function connectOnLoopback(...args) {
  const [first, second] = /** @type {unknown[]} */ (args.flat());
  const host = typeof first === 'object' && first && 'host' in first ? first.host : second;
  if (typeof host !== 'string' || ALLOWED_HOSTS.includes(host)) return connect.apply(this, args);
  const refusal = Object.assign(
    new Error(`the sandbox connects only to 127.0.0.1, and refused ${host}`),
    { code: 'ENETUNREACH' },
  );
  // The refusal is reported as a failed DNS look-up, because every client handles that failure.
  /** @type {import('node:net').LookupFunction} */
  const lookup = (_name, _options, done) => setImmediate(done, refusal, '');
  return connect.call(this, { host: 'refused.invalid', port: 1, lookup });
}

Socket.prototype.connect = connectOnLoopback;
