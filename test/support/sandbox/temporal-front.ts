import { once } from 'node:events';
import { connect, createSecureServer } from 'node:http2';
import { onTestFinished } from 'vitest';
import { createAuthority, issueCertificate } from '../../../src/pki/certificates.ts';
import { folder } from './sandbox.ts';

/** A TLS proxy for the real Temporal server. Like Temporal Cloud, it requires a client certificate and an API key. */
export async function startSecureFront(apiKey) {
  let validKey = apiKey;
  const ca = await createAuthority('temporal-ca');
  const [identity, client] = await Promise.all([
    issueCertificate(ca, { commonName: 'temporal', hosts: ['temporal.invalid'] }),
    issueCertificate(ca, { commonName: 'slipway' }),
  ]);
  const upstream = connect(`http://${folder.info.temporal.address}`);
  const server = createSecureServer({ ...identity, ca: ca.cert, requestCert: true }).on(
    'stream',
    (stream, headers) => {
      stream.on('error', () => {});
      if (headers.authorization !== `Bearer ${validKey}`) {
        return stream.respond(
          { 'content-type': 'application/grpc', 'grpc-status': 16 },
          { endStream: true },
        );
      }
      let trailers = {};
      const call = upstream
        .request({ ...headers, ':scheme': 'http' })
        .on('error', () => stream.destroy());
      call
        .on('trailers', (given) => (trailers = given))
        .on('response', (answer) => {
          if (stream.destroyed) return;
          const isWhole = 'grpc-status' in answer;
          stream.respond(answer, { endStream: isWhole, waitForTrailers: !isWhole });
          if (!isWhole) call.pipe(stream.on('wantTrailers', () => stream.sendTrailers(trailers)));
        });
      stream.on('close', () => call.close(8)).pipe(call);
    },
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    upstream.destroy();
    server.close();
  });
  const env = {
    TEMPORAL_ADDRESS: `127.0.0.1:${server.address().port}`,
    TEMPORAL_API_KEY: apiKey,
    TEMPORAL_TLS_SERVER_NAME: 'temporal.invalid',
    TEMPORAL_TLS_SERVER_CA_CERT_DATA: ca.cert,
    TEMPORAL_TLS_CLIENT_CERT_DATA: client.cert,
    TEMPORAL_TLS_CLIENT_KEY_PATH: folder.write('state/temporal-client.key', client.key),
  };
  return { env, replaceApiKey: (key) => (validKey = key) };
}
