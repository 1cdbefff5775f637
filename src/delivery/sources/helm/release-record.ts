// The record of a release in a member. It tells an install from an upgrade, and makes each hook run once.
import { z } from 'zod';
import type { Manifest } from '../../../kube/objects.ts';
import { groupKindOf } from '../../../kube/refs.ts';
import { isJobOrPod, podTemplateOf } from '../../content/workload.ts';
import { holdsData } from '../../sync/pruning.ts';
import type { HelmRelease } from './helm-release.ts';
import { hookProgress, OPERATIONS, type HookEvent, type ReleaseKey } from './hooks.ts';

export const releaseRecord = z.object({
  /** The id of the release that the operation is about. */
  id: z.string(),
  /** Its number, under a rollout. */
  revision: z.int().optional(),
  operation: z.enum(OPERATIONS),
  /** The objects are written, or removed, between `pre` and the hooks of `post`. */
  step: z.enum(['pre', 'post', 'test', 'done']),
  /** Of the step's hooks. */
  progress: hookProgress,
  /** The owner's retry annotation when the step began. A failure stands until that changes. */
  retry: z.string().optional(),
  /** An install has finished here, whether Slipway made it or not. */
  isInstalled: z.boolean(),
  /** This owner has begun to write the release's objects. Until then they may be Helm's, or nobody's. */
  hasWritten: z.boolean(),
  /** The release was Helm's, so the hooks that Helm left may be replaced. */
  isFromHelm: z.boolean().optional(),
  /** Where to look for the objects that hooks have left. */
  hookTypes: z.array(z.object({ apiVersion: z.string(), kind: z.string() })),
});

export type ReleaseRecord = z.output<typeof releaseRecord>;

/** What an operation takes over from those before it. */
export type ReleasePast = Pick<
  ReleaseRecord,
  'isInstalled' | 'hasWritten' | 'isFromHelm' | 'hookTypes'
>;

export const recordNameOf = ({ name }: ReleaseKey): string => `slipway.release.${name}`;

export const eventOf = ({ step, operation }: ReleaseRecord): HookEvent =>
  step === 'pre' || step === 'post' ? `${step}-${operation}` : 'test';

export const isSameRelease = (a: ReleaseKey, b: ReleaseKey | undefined): boolean =>
  a.name === b?.name && a.namespace === b.namespace;

export function hookTypesWith(
  earlier: ReleaseRecord['hookTypes'],
  { hooks }: HelmRelease,
): ReleaseRecord['hookTypes'] {
  const types = [...earlier, ...hooks.map(({ apiVersion, kind }) => ({ apiVersion, kind }))];
  return [...new Map(types.map((type) => [groupKindOf(type), type])).values()];
}

/** Each of them costs a request. */
const MAX_WITNESSES = 8;

/**
 * The objects whose presence shows that the release runs already, when it has no record. Workloads tell that
 * best, since a Secret or a CRD is often there before an install, and data is still there after a removal.
 */
export function witnessesIn(objects: readonly Manifest[]): Manifest[] {
  const lasting = objects.filter((object) => !holdsData(object) && !isJobOrPod(object));
  const workloads = lasting.filter((object) => 'spec' in podTemplateOf(object));
  return (workloads.length > 0 ? workloads : lasting).slice(0, MAX_WITNESSES);
}
