// Which fields the hub keeps of an object, in a form that the Helm chart can use too.
import type { Kind } from '../api/kind.ts';
import { isRecord } from '../common/json.ts';
import { structuralSchemaOf, type Schema } from './crd.ts';

/**
 * `true` keeps a value whole. Otherwise a field is kept if the tree has its name, or has `*`. A list has
 * the tree of its items.
 */
export type FieldTree = true | { [field: string]: FieldTree };

export const fieldTreeOf = (kind: Kind): FieldTree => ({
  apiVersion: true,
  kind: true,
  metadata: true,
  ...childrenOf(structuralSchemaOf(kind)),
});

function treeOf(schema: Schema): FieldTree {
  if (schema.items) return treeOf(schema.items);
  return schema.type === 'object' ? childrenOf(schema) : true;
}

function childrenOf(schema: Schema): Record<string, FieldTree> {
  const { properties = {}, additionalProperties } = schema;
  return {
    ...Object.fromEntries(Object.entries(properties).map(([name, field]) => [name, treeOf(field)])),
    ...(typeof additionalProperties === 'object' && { '*': treeOf(additionalProperties) }),
    ...(schema['x-kubernetes-preserve-unknown-fields'] === true && { '*': true }),
  };
}

/** The paths, such as `spec.volumes.cache`, of the fields that the hub would drop from this value. */
export function droppedFields(value: unknown, tree: FieldTree): string[] {
  if (tree === true) return [];
  if (Array.isArray(value)) return value.flatMap((item) => droppedFields(item, tree));
  if (!isRecord(value)) return [];
  return Object.entries(value).flatMap(([name, field]) => {
    const subtree = Object.hasOwn(tree, name) ? tree[name] : tree['*'];
    return subtree ? droppedFields(field, subtree).map((path) => `${name}.${path}`) : [name];
  });
}
