import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { KubeClient } from '../kube/client.ts';
import { parseStoredKubeconfig } from '../kube/stored-kubeconfig.ts';

export const CLOUDS = ['aws', 'vsphere', 'harvester'] as const;
export type Cloud = (typeof CLOUDS)[number];

/** The contents of `sandbox.json`. */
export interface SandboxInfo {
  temporal: { address: string; ui: string };
  aws: { endpoint?: string };
  vsphere?: { server: string; thumbprint: string };
  clouds: Cloud[];
  /** The CONNECT proxy that leads to built clusters. */
  proxyURL: string;
  /** The CONNECT proxy through which the servers call out. It leads only to 127.0.0.1. */
  egressURL: string;
  etcdURL: string;
  /** Of the worker and the watcher: where `/readyz` and `/metrics` are. */
  endpoints?: Record<string, string>;
  members: string[];
  programs: Record<'kubectl' | 'kube-apiserver' | 'kube-controller-manager', string>;
  pids: Record<string, number>;
}

const INFO = 'sandbox.json';
const CONTENTS = [INFO, 'hub.kubeconfig', 'harvester.kubeconfig', 'members', 'logs', 'state'];

/** Everything that a sandbox keeps on disk. */
export class SandboxFolder {
  readonly root: string;

  constructor(root: string) {
    this.root = resolve(root);
  }

  get hubKubeconfig(): string {
    return this.path('hub.kubeconfig');
  }

  get exists(): boolean {
    return existsSync(this.path(INFO));
  }

  get info(): SandboxInfo {
    if (!this.exists) {
      throw new Error(
        `there is no sandbox in ${this.root}; start one with "slipway sandbox up", or pass --dir`,
      );
    }
    return JSON.parse(this.read(INFO)) as SandboxInfo;
  }

  set info(info: SandboxInfo) {
    this.write(INFO, `${JSON.stringify(info, null, 2)}\n`);
  }

  path(...segments: string[]): string {
    return join(this.root, ...segments);
  }

  read(file: string): string {
    return readFileSync(this.path(file), 'utf8');
  }

  /** Atomically, since other processes read these files. Returns the path. */
  write(file: string, text: string): string {
    const path = this.path(file);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(`${path}.new`, text, { mode: 0o600 });
    renameSync(`${path}.new`, path);
    return path;
  }

  /** An administrator's client for `hub`, `harvester` or a member. */
  client(name: string): KubeClient {
    const file = ['hub', 'harvester'].includes(name)
      ? `${name}.kubeconfig`
      : `members/${name}.kubeconfig`;
    return KubeClient.to(parseStoredKubeconfig(this.read(file), file));
  }

  /** Removes an earlier sandbox, and refuses to touch files that are not one's. */
  clear(): void {
    const foreign = this.exists ? undefined : CONTENTS.find((name) => existsSync(this.path(name)));
    if (foreign) {
      throw new Error(
        `${this.root} is not a sandbox but has a "${foreign}" of its own; choose another --dir`,
      );
    }
    for (const name of CONTENTS) this.remove(name);
  }

  remove(file: string): void {
    rmSync(this.path(file), { recursive: true, force: true, maxRetries: 5 });
  }
}
