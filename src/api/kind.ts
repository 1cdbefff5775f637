import type { z } from 'zod';
import type { KubeObject, NamespacedObject, Resource } from '../kube/objects.ts';

export interface Column {
  name: string;
  jsonPath: string;
  type: 'string' | 'integer' | 'date';
  /** With priority 1, kubectl shows the column only under `-o wide`. */
  priority?: 1;
}

/**
 * A kind that Slipway serves. This is enough to generate its CRD, to validate a manifest and to
 * address its objects.
 */
export interface Kind<
  T extends KubeObject = KubeObject,
  Name extends string = string,
> extends Resource<T> {
  kind: Name;
  description: string;
  /**
   * More API versions that are served with the same schema, so that no conversion is needed. Objects
   * are stored as `apiVersion`.
   */
  otherApiVersions?: readonly string[];
  shortNames?: string[];
  categories?: string[];
  crdLabels?: Record<string, string>;
  /**
   * By default, `status` is a subresource that Slipway writes. With `plain` it is an ordinary
   * field. With `input` it is a subresource that users write too.
   */
  statusMode?: 'plain' | 'input';
  /** Has a `scale` subresource, on `spec.replicas` and `status.replicas`. */
  isScalable?: boolean;
  /** Only Slipway creates such objects. So `kubectl get slipway` leaves them out, and `slipway validate` refuses them. */
  isInternal?: boolean;
  columns: Column[];
  /** The schema of `spec`, and of `status` if the kind has one. */
  schema: z.ZodObject;
}

export const apiVersionsOf = ({ apiVersion, otherApiVersions = [] }: Kind): string[] => [
  apiVersion,
  ...otherApiVersions,
];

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
