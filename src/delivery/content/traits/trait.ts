import type { z } from 'zod';
import type { Manifest } from '../../../kube/objects.ts';

/** An object without its metadata, which is the Application's. */
export type TraitObject = Pick<Manifest, 'apiVersion' | 'kind'> & Record<string, unknown>;

export interface Trait<Settings = unknown> {
  /** What the trait's `template` may hold. */
  settings: z.ZodType<Settings>;
  /** The forms that its object can take, best first. A member gets the first that it serves. */
  render(settings: Settings, workload: Manifest): TraitObject[];
}
