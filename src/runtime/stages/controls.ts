// What people ask of a rollout. It stands in annotations, since Git may own the spec.
import { annotations } from '../../api/names.ts';
import type { ObjectMeta } from '../../kube/objects.ts';

export interface RolloutControls extends Requests {
  isPaused: boolean;
  /** Each is made by `skipOf`. */
  skips: string[];
}

export const undoRequest = (from: number, to: number, time: string): string =>
  `${from}/${to}/${time}`;

export const soakOf = (stage: string): string => `soak/${stage}`;

export function controlsOf({ annotations: given = {} }: ObjectMeta): RolloutControls {
  const request = given[annotations.undo] ?? '';
  const [, from, to] = /^(\d+)\/(\d+)\//.exec(request) ?? [];
  return {
    isPaused: given[annotations.rolloutPaused] === 'true',
    retry: given[annotations.retry],
    undo: from ? { from: Number(from), to: Number(to), request } : undefined,
    skips: given[annotations.skip]?.split(/\s*,\s*/) ?? [],
  };
}

export interface Requests {
  retry?: string;
  undo?: { from: number; to: number; request: string };
}
