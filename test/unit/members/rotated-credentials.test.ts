import { expect, test } from 'vitest';
import { secretData } from '../../../src/kube/builtin.ts';
import { renderKubeconfig } from '../../../src/kube/stored-kubeconfig.ts';
import { fetchStoredEndpoint } from '../../../src/members/access/endpoints.ts';

const CLUSTER = { metadata: { name: 'edge' }, spec: { secretRef: { name: 'edge', key: 'value' } } };

test.for([
  ['takes a new token for the same server', 'https://a.example', 'new', 'new'],
  ['does not try the same token again', 'https://a.example', 'old', undefined],
  ["does not take another server's token", 'https://b.example', 'new', undefined],
])('a client that its member has refused %s', async ([, server, token, expected]) => {
  let stored = { server: 'https://a.example', credentials: { token: 'old' } };
  const hub = {
    get: async () => ({ data: secretData({ value: renderKubeconfig('edge', stored) }) }),
  };
  const { credentials } = await fetchStoredEndpoint(hub, CLUSTER);
  stored = { server, credentials: { token } };
  expect((await credentials.fetchReplacement())?.token).toBe(expected);
});
