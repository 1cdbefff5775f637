import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { z } from 'zod';
import { parseStoredJson } from '../common/stored-json.ts';
import { KubeClient } from '../kube/client.ts';
import { parseStoredKubeconfig } from '../kube/stored-kubeconfig.ts';

export const CLOUDS = ['aws', 'vsphere', 'harvester'] as const;
export type Cloud = (typeof CLOUDS)[number];

/** The contents of `sandbox.json`. Scripts read that file, so its fields keep their names. */
const infoSchema = z.looseObject({
  temporal: z.object({ address: z.string(), ui: z.string() }),
  aws: z.object({ endpoint: z.string().optional() }),
  vsphere: z.object({ server: z.string(), thumbprint: z.string() }).optional(),
  clouds: z.array(z.enum(CLOUDS)),
  /** The CONNECT proxy that leads to built clusters. */
  proxyURL: z.string(),
  /**
   * The CONNECT proxy through which the servers call out. It leads only to 127.0.0.1. A sandbox that
   * release 0.3.0 started has none.
   */
  egressURL: z.string().optional(),
  etcdURL: z.string(),
  /** The Helm repository with the example chart. A sandbox that release 0.3.0 started has none. */
  chartsURL: z.string().optional(),
  /** Where the worker and the watcher serve `/readyz` and `/metrics`. */
  endpoints: z.record(z.string(), z.string()).optional(),
  members: z.array(z.string()),
  programs: z.object({
    kubectl: z.string(),
    'kube-apiserver': z.string(),
    'kube-controller-manager': z.string(),
  }),
  pids: z.record(z.string(), z.number()),
});

export type SandboxInfo = z.output<typeof infoSchema>;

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
    return this.readJson(INFO, infoSchema);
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

  readJson<T>(file: string, schema: z.ZodType<T>): T {
    return parseStoredJson(this.read(file), schema, {
      source: this.path(file),
      remedy: `stop the sandbox's processes by hand, and delete ${this.root}`,
    });
  }

  /** Writes atomically, because other processes read these files. Returns the path. */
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

  /** Removes the files of an earlier sandbox. Fails if files of the same names do not belong to a sandbox. */
  clear(): void {
    const foreign = this.exists ? undefined : CONTENTS.find((name) => existsSync(this.path(name)));
    if (foreign) {
      throw new Error(
        `${this.root} is not a sandbox, and its "${foreign}" would be overwritten; choose another --dir`,
      );
    }
    for (const name of CONTENTS) this.remove(name);
  }

  remove(file: string): void {
    rmSync(this.path(file), { recursive: true, force: true, maxRetries: 5 });
  }
}
