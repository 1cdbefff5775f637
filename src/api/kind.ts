import type { z } from 'zod';
import type { KubeObject, NamespacedObject, Resource } from '../kube/objects.ts';

export interface Column {
  name: string;
  jsonPath: string;
  type: 'string' | 'integer' | 'date';
  /** 1 shows it only under `-o wide`. */
  priority?: 1;
}

/** A kind that Slipway serves: enough to make its CRD, validate a file and address its objects. */
export interface Kind<
  T extends KubeObject = KubeObject,
  Name extends string = string,
> extends Resource<T> {
  kind: Name;
  description: string;
  shortNames?: string[];
  categories?: string[];
  crdLabels?: Record<string, string>;
  /** Unless it is a subresource that Slipway writes: an ordinary field, or one that users write too. */
  statusIs?: 'plain' | 'input';
  columns: Column[];
  /** `spec` and, if it has one, `status`. */
  schema: z.ZodObject;
}

export type ObjectOf<Schema extends z.ZodObject> = KubeObject & z.output<Schema>;

export type NamespacedObjectOf<Schema extends z.ZodObject> = NamespacedObject & z.output<Schema>;

export const column = (
  name: string,
  jsonPath: string,
  type: Column['type'] = 'string',
): Column => ({ name, jsonPath, type });

export const readyColumn = column('Ready', '.status.conditions[?(@.type=="Ready")].status');
export const messageColumn = column('Message', '.status.message');
export const ageColumn = column('Age', '.metadata.creationTimestamp', 'date');
export const wide = (narrow: Column): Column => ({ ...narrow, priority: 1 });
