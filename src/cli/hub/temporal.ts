import { once } from 'node:events';
import { createServer, type AddressInfo, type Server } from 'node:net';
import { pipeline } from 'node:stream/promises';
import type { Client } from '@temporalio/client';
import { connect, disconnect, explainFailure } from '../../../temporal/connection.ts';
import { temporalSettings } from '../../../temporal/settings.ts';
import { messageOf } from '../../common/failures.ts';
import {
  isOfBundledTemporal,
  TEMPORAL_POD,
  TEMPORAL_PROXY_PORT,
  TEMPORAL_SECRET,
} from '../../install/bundled-temporal.ts';
import { fromBase64, secrets, type Secret } from '../../kube/builtin.ts';
import type { KubeClient } from '../../kube/client.ts';
import { keyText } from '../../kube/objects.ts';

export interface TemporalAccess {
  temporal: Client;
  /** Where the server is, for messages. */
  location: string;
  /** Says why a call failed, and what to check. */
  explainFailure: (error: unknown) => string;
  close: () => Promise<void>;
}

/** Connects a command to the Temporal server in TEMPORAL_ADDRESS, or else to the one that the chart runs on the hub. */
export async function openTemporal(hub: KubeClient): Promise<TemporalAccess> {
  let hint = '';
  if (!process.env.TEMPORAL_ADDRESS) {
    // Few users may read this Secret, and the doctor must work while the hub is down.
    const secret = await hub.get(secrets, TEMPORAL_SECRET).catch((error: unknown) => {
      hint = `. If the hub has the chart's own server, you must be able to read Secret ${keyText(TEMPORAL_SECRET)} (${messageOf(error)})`;
      return undefined;
    });
    if (secret && isOfBundledTemporal(secret)) return openBundledTemporal(hub, secret);
  }

  const settings = temporalSettings(process.env);
  const temporal = connect(settings);
  return {
    temporal,
    location: settings.address,
    explainFailure: (error) => explainFailure(error, settings) + hint,
    close: () => disconnect(temporal),
  };
}

/** It goes through the server's proxy, so that the local port is of no use to others on this machine. */
async function openBundledTemporal(hub: KubeClient, secret: Secret): Promise<TemporalAccess> {
  const forwarder = await forwardToProxy(hub);
  const variables = Object.entries(secret.data ?? {}).map(
    ([key, data]) => [key, fromBase64(data)] as const,
  );
  const temporal = connect(
    temporalSettings({
      ...Object.fromEntries(variables),
      TEMPORAL_ADDRESS: `127.0.0.1:${(forwarder.address() as AddressInfo).port}`,
    }),
  );
  const location = `Pod ${keyText(TEMPORAL_POD)}`;
  return {
    temporal,
    location,
    explainFailure: (error) =>
      `cannot use ${location} (${messageOf(error)}); check that it is Ready and has its volume, and that you may forward its ports`,
    async close() {
      await disconnect(temporal);
      forwarder.close();
    },
  };
}

async function forwardToProxy(hub: KubeClient): Promise<Server> {
  const server = createServer({ noDelay: true }, (client) => {
    client.on('error', () => client.destroy());
    hub
      .forward(TEMPORAL_POD, TEMPORAL_PROXY_PORT)
      .then((port) => {
        client.on('close', () => port.destroy());
        return pipeline(client, port, client).finally(() => port.destroy());
      })
      .catch(() => client.destroy());
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return server;
}
