// Names the hooks that a change would run.
import type { Manifest } from '../../../kube/objects.ts';
import { describeRef, refOf } from '../../content/render.ts';
import { hooksAt, type HookEvent } from './hooks.ts';

export interface HookRun {
  event: HookEvent;
  hook: Manifest;
}

/** In the order in which they run. */
export const hookRunsAt = (events: readonly HookEvent[], hooks: readonly Manifest[]): HookRun[] =>
  events.flatMap((event) => hooksAt(event, hooks).map((hook) => ({ event, hook })));

export const describeHookRuns = (runs: readonly HookRun[]): string[] =>
  runs.map(({ event, hook }) => `${describeRef(refOf(hook))} (${event})`);
