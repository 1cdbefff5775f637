import { z } from 'zod';
import { apiVersionsOf, type Kind } from '../api/kind.ts';
import { crdNameOf } from '../api/kinds.ts';
import { labels, managedBySlipway } from '../api/names.ts';
import type { Manifest } from '../kube/objects.ts';
import { groupOf } from '../kube/refs.ts';

export interface Schema {
  type?: string;
  description?: string;
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: Schema | boolean;
  items?: Schema;
  anyOf?: Schema[];
  enum?: string[];
  default?: unknown;
  /** The reference leaves out this object's fields, because they are described elsewhere. */
  opaque?: boolean;
  minimum?: number;
  maximum?: number;
  'x-kubernetes-validations'?: { rule: string; message: string }[];
  [keyword: string]: unknown;
}

const KEPT_KEYWORDS =
  /^(type|description|required|enum|default|format|pattern|(min|max)(imum|Length|Items|Properties)|x-kubernetes-.+)$/;
/** Keywords that zod emits, but that a CRD neither supports nor needs. */
const DROPPED_KEYWORDS = /^(contentEncoding|propertyNames|opaque)$/;

export const jsonSchemaOf = (kind: Kind): Schema =>
  z.toJSONSchema(kind.schema, { target: 'openapi-3.0', io: 'input' }) as Schema;

export const structuralSchemaOf = (kind: Kind): Schema => toStructural(jsonSchemaOf(kind));

/** Such as `v1alpha1`. The first is the one in which objects are stored. */
export const versionNamesOf = (kind: Kind): string[] =>
  apiVersionsOf(kind).map((apiVersion) => apiVersion.slice(apiVersion.indexOf('/') + 1));

export function crdOf(kind: Kind): Manifest {
  const schema = structuralSchemaOf(kind);
  const envelope = {
    apiVersion: { type: 'string' },
    kind: { type: 'string' },
    metadata: { type: 'object' },
  };
  const hasStatus = schema.properties?.status && kind.statusMode !== 'plain';
  const scale = kind.isScalable
    ? { specReplicasPath: '.spec.replicas', statusReplicasPath: '.status.replicas' }
    : undefined;
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: {
      name: crdNameOf(kind),
      labels: { ...kind.crdLabels, ...managedBySlipway, [labels.ownCrd]: 'true' },
    },
    spec: {
      group: groupOf(kind),
      scope: kind.namespaced ? 'Namespaced' : 'Cluster',
      names: {
        kind: kind.kind,
        listKind: `${kind.kind}List`,
        plural: kind.plural,
        singular: kind.kind.toLowerCase(),
        shortNames: kind.shortNames,
        categories: kind.isInternal ? undefined : [...(kind.categories ?? []), 'slipway'],
      },
      // If this were left out, applying the CRD over another product's would keep that one's webhook.
      conversion: { strategy: 'None' },
      versions: versionNamesOf(kind).map((name, index) => ({
        name,
        served: true,
        storage: index === 0,
        subresources:
          hasStatus || scale ? { status: hasStatus ? {} : undefined, scale } : undefined,
        additionalPrinterColumns: kind.columns,
        schema: {
          openAPIV3Schema: {
            description: kind.description,
            ...schema,
            properties: { ...envelope, ...schema.properties },
          },
        },
      })),
    },
  };
}

/** Narrows JSON Schema to the structural subset that a CRD takes, and refuses what does not fit. */
function toStructural({
  properties,
  additionalProperties,
  items,
  anyOf,
  ...keywords
}: Schema): Schema {
  const result: Schema = {};
  for (const [keyword, value] of Object.entries(keywords)) {
    if (value === undefined || DROPPED_KEYWORDS.test(keyword) || isSafeIntegerBound(value)) {
      continue;
    }
    if (!KEPT_KEYWORDS.test(keyword)) throw new Error(`a CRD cannot express "${keyword}"`);
    result[keyword] = value;
  }
  if (anyOf) {
    if (anyOf.map(({ type }) => type).join() !== 'integer,string') {
      throw new Error('a CRD cannot express a union, except of integer and string');
    }
    result['x-kubernetes-int-or-string'] = true;
  }
  if (items) result.items = toStructural(items);
  const fields = Object.entries(properties ?? {});
  if (fields.length > 0) {
    result.properties = Object.fromEntries(
      fields.map(([name, field]) => [name, toStructural(field)]),
    );
  }
  if (typeof additionalProperties === 'object') {
    if (properties) result['x-kubernetes-preserve-unknown-fields'] = true;
    else result.additionalProperties = toStructural(additionalProperties);
  }
  return result;
}

/** zod gives every integer these bounds, which tell a reader nothing. */
export const isSafeIntegerBound = (value: unknown): boolean =>
  typeof value === 'number' && Math.abs(value) === Number.MAX_SAFE_INTEGER;
