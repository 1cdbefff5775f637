// What people ask of a rollout. It stands in annotations, since Git may own the spec.
import type { ObjectMeta } from '../kube/objects.ts';
import { annotations } from './names.ts';

export interface Steering {
  isPaused: boolean;
  retry?: string;
  undo?: { from: number; to: number; request: string };
  /** Each is made by `skipOf`. */
  skips: string[];
}

export const undoRequest = (from: number, to: number, time: string): string =>
  `${from}/${to}/${time}`;

/** A skip is for one revision. `what` is a cluster's name, or from `soakOf`. */
export const skipOf = (revision: number, what: string): string => `${revision}/${what}`;

export const skipsFor = (revision: number, { skips }: Steering): string[] =>
  skips.flatMap((skip) =>
    skip.startsWith(skipOf(revision, '')) ? [skip.slice(skip.indexOf('/') + 1)] : [],
  );

export const soakOf = (stage: string): string => `soak/${stage}`;

export function steeringIn({ annotations: given = {} }: ObjectMeta): Steering {
  const request = given[annotations.undo] ?? '';
  const [, from, to] = /^(\d+)\/(\d+)\//.exec(request) ?? [];
  return {
    isPaused: given[annotations.rolloutPaused] === 'true',
    retry: given[annotations.retry],
    undo: from ? { from: Number(from), to: Number(to), request } : undefined,
    skips: given[annotations.skip]?.split(/\s*,\s*/) ?? [],
  };
}
