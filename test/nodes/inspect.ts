// Asks the programs in a node about its state, so that no check relies on Slipway's word.
import { expect } from 'vitest';

export async function outputOf(node, ...words) {
  const { status, stdout, stderr } = await node.run(words);
  expect(status, `${words.join(' ')} in ${node.hostname}: ${stderr}`).toBe(0);
  return stdout;
}

export const kubectlIn = (master, ...args) =>
  outputOf(master, 'kubectl', '--kubeconfig=/etc/kubernetes/admin.conf', ...args);

export async function etcdctlIn(master, ...args) {
  const pki = '/etc/kubernetes/pki/etcd';
  const access = [
    '--endpoints=https://127.0.0.1:2379',
    `--cacert=${pki}/ca.crt`,
    `--cert=${pki}/healthcheck-client.crt`,
    `--key=${pki}/healthcheck-client.key`,
  ];
  return JSON.parse(await outputOf(master, 'etcdctl', ...access, '--write-out=json', ...args));
}

/** The errors of a cloud-init that has finished. */
export async function cloudInitErrors(node) {
  return JSON.parse(await outputOf(node, 'cat', '/run/cloud-init/result.json')).v1.errors;
}

export const checkCloudConfig = (node, text) =>
  node.run(['sh', '-c', 'cat >/tmp/config && cloud-init schema --config-file /tmp/config'], {
    input: text,
  });
