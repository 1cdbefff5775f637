// What people ask of a rollout. It stands in annotations, since Git may own the spec.
import type { RolloutStatus } from '../api/rollout.ts';
import type { ObjectMeta } from '../kube/objects.ts';
import { annotations } from './names.ts';
import { digestOf, type Requests } from './revisions.ts';

export interface Steering extends Requests {
  isPaused: boolean;
  /** Each is made by `skipOf`. */
  skips: string[];
}

export const undoRequest = (from: number, to: number, time: string): string =>
  `${from}/${to}/${time}`;

/** A skip is for one revision, known by its digest since numbers can start again. `what` is a cluster's name, or from `soakOf`. */
export const skipOf = (rollout: RolloutStatus, what: string): string =>
  `${digestOf(rollout)}/${what}`;

export const skipsFor = (rollout: RolloutStatus, { skips }: Steering): string[] =>
  skips.flatMap((skip) =>
    skip.startsWith(skipOf(rollout, '')) ? [skip.slice(skip.indexOf('/') + 1)] : [],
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
