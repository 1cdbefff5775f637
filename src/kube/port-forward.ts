import { Duplex } from 'node:stream';
import type { WebSocket } from 'undici';

/** Each message starts with the number of its channel, and each channel with the port in two bytes. */
export const PORT_FORWARD_PROTOCOL = 'v4.channel.k8s.io';
export const CHANNELS = { data: 0, error: 1 };

/** The bytes that a connecting WebSocket will carry to and from `target`. */
export function forwardedPort(socket: WebSocket, target: string): Duplex {
  const opened = Promise.withResolvers<void>();
  const stream = new Duplex({
    read: () => undefined,
    write(chunk: Buffer, _encoding, done) {
      opened.promise
        .then(() => socket.send(Buffer.concat([Buffer.of(CHANNELS.data), chunk])))
        .then(() => done(), done);
    },
    destroy(error, done) {
      socket.close();
      done(error);
    },
  });
  const begun = new Set<number | undefined>();
  socket.binaryType = 'arraybuffer';
  socket.addEventListener('open', () => opened.resolve());
  socket.addEventListener('message', ({ data }) => {
    const message = Buffer.from(data as ArrayBuffer);
    const [channel] = message;
    const payload = message.subarray(begun.has(channel) ? 1 : 3);
    begun.add(channel);
    if (payload.length === 0) return;
    if (channel === CHANNELS.data) stream.push(payload);
    else stream.destroy(new Error(`cannot reach ${target}: ${payload.toString()}`));
  });
  socket.addEventListener('error', () => {
    if (begun.size === 0) stream.destroy(new Error(`the API server does not forward to ${target}`));
  });
  socket.addEventListener('close', () => stream.push(null));
  return stream;
}
