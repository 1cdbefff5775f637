// The controls that people use on a rollout: pause, retry, skip and undo. They are annotations, because Git may own the spec.
import { annotations } from '../../api/names.ts';
import type { ObjectMeta } from '../../kube/objects.ts';

export interface RolloutControls extends Requests {
  isPaused: boolean;
  /** The clusters and soaks not to wait for. Each entry starts with the revision or version that it applies to. */
  skips: string[];
}

export const undoRequest = (from: number, to: number, time: string): string =>
  `${from}/${to}/${time}`;

/** How a stage's soak is named in a list of skips. */
export const soakOf = (stage: string): string => `soak/${stage}`;

export function controlsOf({ annotations: given = {} }: ObjectMeta): RolloutControls {
  const request = given[annotations.undo] ?? '';
  const [, from, to] = /^(\d+)\/(\d+)\//.exec(request) ?? [];
  return {
    isPaused: given[annotations.rolloutPaused] === 'true',
    retry: given[annotations.retry],
    undo: from ? { from: Number(from), to: Number(to), request } : undefined,
    skips: given[annotations.skip]?.split(',').map((skip) => skip.trim()) ?? [],
  };
}

export interface Requests {
  retry?: string;
  undo?: { from: number; to: number; request: string };
}
