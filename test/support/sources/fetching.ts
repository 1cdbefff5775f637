// Calls the fetcher directly, with a hub that has only the given Repositories.
import { expect } from 'vitest';
import { fetchSource, resolveVersion } from '../../../src/delivery/sources/fetch/fetch-source.ts';
import { secretData } from '../../../src/kube/builtin.ts';
import { tarGz } from './archives.ts';
import { startWebServer } from './servers.ts';

export const ADMINISTRATOR = { namespace: 'slipway-system', isAdministrative: true };
export const TEAM = { namespace: 'team-a', isAdministrative: false };

/** Each of `specs` is a Repository's spec, with the content of its Secret in `credentials`. */
export function fetcher(sender = ADMINISTRATOR, ...specs) {
  const repositories = specs.map(({ credentials, ...spec }, index) => ({
    metadata: { name: `repository-${index}` },
    spec: {
      allowedNamespaces: [TEAM.namespace],
      ...(credentials && { secretRef: { name: `${index}` } }),
      ...spec,
    },
  }));
  const hub = {
    list: async () => repositories,
    get: async (_resource, { name }) =>
      specs[name] && { data: secretData(specs[name].credentials) },
  };
  const options = { hub, sender, signal: new AbortController().signal };
  return {
    options,
    resolve: (source) => resolveVersion(source, options),
    /** The files are an object of texts. */
    fetch: async (source) => {
      const { files, ...rest } = await fetchSource(source, options);
      return {
        ...rest,
        files: Object.fromEntries([...files].map(([path, bytes]) => [path, String(bytes)])),
      };
    },
  };
}

export const stalled = (reason: string, message: string | RegExp = '') => ({
  name: 'Stalled',
  reason,
  message:
    typeof message === 'string' ? expect.stringContaining(message) : expect.stringMatching(message),
});

export const chartFiles = (name: string, version = '1.0.0', more = {}) => ({
  'Chart.yaml': JSON.stringify({ apiVersion: 'v2', name, version, ...more }),
  'templates/map.yaml': `{ apiVersion: v1, kind: ConfigMap, metadata: { name: ${name} } }`,
});

export const inFolder = (folder: string, files) =>
  Object.fromEntries(
    Object.entries(files).map(([path, content]) => [`${folder}/${path}`, content]),
  );

/** For `intercept`: answers the requests whose URL matches with a redirect. */
export const redirecting = (pattern: RegExp, to: string) => (request, response) =>
  pattern.test(request.url) &&
  response.writeHead(302, { location: request.url.replace(pattern, to) }).end();

export const errorOf = (promise: Promise<unknown>) =>
  promise.then(
    () => expect.unreachable('it has succeeded'),
    (error) => ({ name: error.name, reason: error.reason, message: error.message }),
  );

/** For `intercept`: repeats a chunk of at least 1 MB for as long as the client reads. */
export const endlessly = (chunk: Buffer, headers) => (_request, response) => {
  response.writeHead(200, headers).on('drain', () => response.write(chunk));
  response.write(chunk);
  return true;
};

/** Serves a file, or an archive of these files, and fetches it as an `http` source. */
export async function fetchArchive(files, settings = {}) {
  await using server = await startWebServer();
  await server.put({ file: Buffer.isBuffer(files) ? files : tarGz(files) });
  return await fetcher().fetch({ http: { url: `${server.url}/file`, ...settings } });
}
