import type { HelmRelease } from '../../../src/delivery/sources/helm/helm-release.ts';
import type { HookProgress } from '../../../src/delivery/sources/helm/hooks.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import type { KubeObject, Manifest, Resource } from '../../../src/kube/objects.ts';
import type { Access } from '../teams/team-access.ts';

/** What it takes to run a release's hooks on one cluster. */
export interface HookScope {
  release: HelmRelease;
  /** Only for reading. Writes go through `access`. */
  member: KubeClient;
  access: Access;
  /** Annotations for every hook, which say whose it is. */
  marks: Record<string, string>;
  /** A hook that has not ended by this time, in milliseconds since the epoch, is left to a later try. */
  waitUntil: number;
  signal: AbortSignal;
  /** The release's other objects. The values of their Secrets are kept out of messages. */
  objects: readonly Manifest[];
  /** Throws unless a hook may take the place of this object. */
  checkReplaceable(resource: Resource, live: KubeObject): Promise<void>;
  /** Stores the progress, from which a later try goes on. */
  save(progress: HookProgress): Promise<void>;
}
