import { readFileSync } from 'node:fs';
import type { KubeClient } from '../../kube/client.ts';
import type { Manifest } from '../../kube/objects.ts';
import { parseDocuments } from '../../kube/yaml.ts';
import type { SandboxFolder } from '../../sandbox/folder.ts';

export interface DemoContext {
  folder: SandboxFolder;
  hub: KubeClient;
  signal: AbortSignal;
  /** Prints a line with the time since the demo began. */
  note: (text: string) => void;
}

export const readExample = (file: string): Manifest =>
  parseDocuments(
    readFileSync(new URL(`../../../examples/${file}`, import.meta.url), 'utf8'),
    file,
  )[0] as Manifest;
