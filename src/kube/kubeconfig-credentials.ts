// The token or certificate of a user in the operator's kubeconfig.
import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { fromBase64 } from './builtin.ts';
import type { Credentials } from './endpoint.ts';
import type { KubeconfigEntry } from './kubeconfig-files.ts';
import type { KubeconfigUser } from './kubeconfig-user.ts';

const FRESH_MS = 10_000;

const readBeside = ({ file }: KubeconfigEntry, path: string | undefined): string | undefined =>
  path ? readFileSync(resolve(dirname(file), path), 'utf8') : undefined;

/** A kubeconfig gives a certificate or a key either inline, or as the path of a file. */
export const readPem = (
  inline: string | undefined,
  path: string | undefined,
  entry: KubeconfigEntry,
): string | undefined => (inline ? fromBase64(inline) : readBeside(entry, path));

/** Files are read again from time to time, and a plugin is asked again, because credentials rotate. */
export function credentialsFrom(
  user: KubeconfigUser,
  entry: KubeconfigEntry,
): () => Promise<Credentials> {
  let plugin: Promise<Plugin> | undefined;
  async function read(): Promise<Credentials> {
    if (user.exec || user['auth-provider']) plugin ??= loadPlugin(user);
    const issued = await (await plugin)?.();
    return {
      cert:
        issued?.cert ?? readPem(user['client-certificate-data'], user['client-certificate'], entry),
      key: issued?.key ?? readPem(user['client-key-data'], user['client-key'], entry),
      token: (readBeside(entry, user.tokenFile) ?? user.token ?? issued?.token)?.trim(),
    };
  }

  let latest: { readAt: number; credentials: Promise<Credentials> } | undefined;
  return () => {
    if (!latest || Date.now() - latest.readAt > FRESH_MS) {
      latest = { readAt: Date.now(), credentials: read() };
    }
    return latest.credentials;
  };
}

type Plugin = () => Promise<Credentials>;

/** Kubernetes' client for Node runs the plugins. It takes 50 MB of memory, so it is loaded only for them. */
async function loadPlugin(user: KubeconfigUser): Promise<Plugin> {
  const { KubeConfig } = await import('@kubernetes/client-node');
  const config = new KubeConfig();
  // The client insists on a cluster, although it neither connects to it nor tells the plugin of it.
  config.loadFromClusterAndUser(
    { name: 'unused', server: 'https://unused.invalid', skipTLSVerify: false },
    { name: 'operator', exec: user.exec, authProvider: user['auth-provider'] },
  );
  return async () => {
    const options: { cert?: string; key?: string; headers?: { Authorization?: string } } = {};
    await config.applyToHTTPSOptions(options);
    const { cert, key, headers } = options;
    return { cert, key, token: headers?.Authorization?.replace(/^Bearer /, '') };
  };
}
