// Renders sources that tests write out in place.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { onTestFinished } from 'vitest';
import { SourceFolder } from '../../../src/delivery/sources/render/source-folder.ts';
import { toYaml } from '../../../src/kube/yaml.ts';

export const CHART_INPUTS = {
  releaseName: 'shop',
  namespace: 'store',
  values: [],
  kubeVersion: 'v1.34.3',
  apiVersions: [],
  isUpgrade: false,
};

const contentOf = (file) =>
  typeof file === 'string' || Buffer.isBuffer(file) ? Buffer.from(file) : Buffer.from(toYaml(file));

/** A file is a text, bytes, or a value that is written as YAML. */
export const treeOf = (files, path = '') => ({
  files: new Map(Object.entries(files).map(([name, file]) => [name, contentOf(file)])),
  path,
});

export async function render(
  files,
  { path, signal = new AbortController().signal, ...inputs } = {},
) {
  await using folder = await SourceFolder.open(treeOf(files, path));
  return await folder.render({ ...CHART_INPUTS, ...inputs }, signal);
}

export const configMap = (name, data) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name },
  ...(data && { data }),
});

export const namesOf = (objects) => objects.map(({ metadata }) => metadata.name);

/** A server on loopback that answers everything with `body`, and lists what it was asked for. It ends with the test. */
export async function startListener(body) {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(request.url);
    response.end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close());
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}

export const chartOf = (files, name = 'web') => ({
  'Chart.yaml': toYaml({ apiVersion: 'v2', name, version: '1.0.0' }),
  ...files,
});
