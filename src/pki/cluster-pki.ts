import { createAuthority, createSigningKey, type KeyPair } from './certificates.ts';

/** The four keys that every master shares: how each is made, and where kubeadm looks for it. */
export const CLUSTER_KEYS = {
  ca: { create: () => createAuthority('kubernetes'), cert: 'ca.crt', key: 'ca.key' },
  etcd: { create: () => createAuthority('etcd-ca'), cert: 'etcd/ca.crt', key: 'etcd/ca.key' },
  proxy: {
    create: () => createAuthority('front-proxy-ca'),
    cert: 'front-proxy-ca.crt',
    key: 'front-proxy-ca.key',
  },
  sa: { create: createSigningKey, cert: 'sa.pub', key: 'sa.key' },
};

export type ClusterKeyName = keyof typeof CLUSTER_KEYS;
export type ClusterPki = Record<ClusterKeyName, KeyPair>;

export const CLUSTER_KEY_NAMES = Object.keys(CLUSTER_KEYS) as ClusterKeyName[];
export const PKI_FOLDER = '/etc/kubernetes/pki';
