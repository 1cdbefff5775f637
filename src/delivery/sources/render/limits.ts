// docs/sources.md states these limits for users.
import type { JsonSize } from '../../../common/json-size.ts';

const MIB = 1024 * 1024;

/** For all the objects that one render gives. */
export const RENDERED_LIMIT: JsonSize = { values: 1_000_000, characters: 16 * MIB };

/** For one run of helm or kustomize. Their output has indentation and comments, which the objects have not. */
export const RENDERER_LIMITS = { memoryBytes: 768 * MIB, outputBytes: 24 * MIB };

/**
 * On 2,000 objects, helm takes about 2 seconds and kustomize about 8. The tight limit is on processor time,
 * so that a busy worker does not refuse a source that an idle one accepts.
 */
export const RENDERER_TIMES = {
  helm: { cpuSeconds: 20, seconds: 180 },
  kustomize: { cpuSeconds: 90, seconds: 300 },
};
