// docs/sources.md states these limits for users.
import type { JsonSize } from '../../../common/json-size.ts';

const MIB = 1024 * 1024;

/** For all the objects that one render gives. */
export const RENDERED_LIMIT: JsonSize = { values: 1_000_000, characters: 16 * MIB };

/** For one run of helm or kustomize. Their output has indentation and comments, which the objects have not. */
export const RENDERER_LIMITS = { seconds: 30, memoryBytes: 768 * MIB, outputBytes: 24 * MIB };
