// Which of a chart's hooks run at an event, in which order, and when their objects are deleted.
import { z } from 'zod';
import { labels } from '../../../api/names.ts';
import { digest } from '../../../common/digest.ts';
import type { KubeObject, Manifest } from '../../../kube/objects.ts';
import { groupKindOf, type ObjectType } from '../../../kube/refs.ts';
import { isSecret } from '../../content/render.ts';
import { CRD, holdsData, NAMESPACE, protectionOf } from '../../sync/pruning.ts';
import { hookEventsOf, isHook, type HelmRelease } from './helm-release.ts';

export const OPERATIONS = ['install', 'upgrade', 'rollback', 'delete'] as const;

export type Operation = (typeof OPERATIONS)[number];
export type HookEvent = `${'pre' | 'post'}-${Operation}` | 'test';
export type DeletePolicy = 'before-hook-creation' | 'hook-succeeded' | 'hook-failed';
export type ReleaseKey = Pick<HelmRelease, 'name' | 'namespace'>;

export const hookProgress = z.object({
  /** Random. The objects of this run are marked with it. */
  run: z.string(),
  /** How many hooks are known to have succeeded. */
  succeeded: z.int().min(0),
  /** The next hook, once its Job or Pod has been created. `until` is in milliseconds since the epoch. */
  running: z
    .object({
      apiVersion: z.string(),
      kind: z.enum(['Job', 'Pod']),
      namespace: z.string(),
      name: z.string(),
      until: z.number(),
    })
    .optional(),
  /** Why the next hook failed. */
  failure: z.string().optional(),
});

/** How far the hooks of one event have come. */
export type HookProgress = z.output<typeof hookProgress>;

/** Helm takes anything but a whole number for 0. */
function weightOf({ metadata }: Manifest): number {
  const text = metadata.annotations?.['helm.sh/hook-weight'] ?? '';
  return /^[-+]?\d+$/.test(text) ? Number(text) : 0;
}

const compareNames = ({ metadata: a }: Manifest, { metadata: b }: Manifest): number =>
  Number(a.name > b.name) - Number(a.name < b.name);

/** By weight and then by name. Hooks that have both in common stay in the order of Helm's output, which is by kind. */
export const hooksAt = (event: HookEvent, hooks: readonly Manifest[]): Manifest[] =>
  hooks
    .filter((hook) => hookEventsOf(hook).includes(event))
    .sort((a, b) => weightOf(a) - weightOf(b) || compareNames(a, b));

/** A CRD or a Namespace would take its contents with it. Other data goes only if the chart itself says so. */
export function isDeletedBy(policy: DeletePolicy, hook: Manifest): boolean {
  if ([CRD, NAMESPACE].includes(groupKindOf(hook))) return false;
  const policies = hook.metadata.annotations?.['helm.sh/hook-delete-policy'];
  if (policies === undefined) return policy === 'before-hook-creation' && !holdsData(hook);
  return policies.split(',').some((each) => each.trim().toLowerCase() === policy);
}

/**
 * Why a hook's object stays when its release is removed. Undefined if it goes. Charts make a key in
 * a hook so that it outlasts the release, along with the volume that it unlocks.
 */
export const whyHookStays = (type: ObjectType, { metadata }: KubeObject): string | undefined =>
  protectionOf(type, metadata) ??
  (isSecret(type) ? 'a hook made it, and it may be the only copy of a key' : undefined);

/** Helm does not mark its hooks with their release, so only the labels that charts customarily set can tell. */
export const isHelmHookOf = ({ name }: ReleaseKey, live: KubeObject): boolean =>
  isHook(live) &&
  ['app.kubernetes.io/instance', 'release'].some((key) => live.metadata.labels?.[key] === name);

export const releaseLabelOf = ({ namespace, name }: ReleaseKey): string =>
  digest([namespace, name]);

/** Whether this is a release's record or one of its hooks. Neither is a copy. */
export const isRecordOrHook = ({ metadata }: KubeObject): boolean =>
  metadata.labels?.[labels.release] !== undefined && metadata.labels[labels.owner] === undefined;
