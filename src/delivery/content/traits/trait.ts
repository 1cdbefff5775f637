import type { z } from 'zod';
import type { Manifest } from '../../../kube/objects.ts';

/** A manifest without metadata. It gets the Application's name and the workload's namespace. */
export type TraitObject = Pick<Manifest, 'apiVersion' | 'kind'> & Record<string, unknown>;

export interface Trait<Settings = unknown> {
  /** What the trait's `template` may hold. */
  settings: z.ZodType<Settings>;
  /** The alternatives for the trait's object, best first. A member gets the first whose kind it serves. */
  render(settings: Settings, workload: Manifest): TraitObject[];
}
