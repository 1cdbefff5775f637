import { apiVersionsOf, type Kind } from '../api/kind.ts';
import { kinds } from '../api/kinds.ts';
import { isSafeIntegerBound, jsonSchemaOf, type Schema } from './crd.ts';

/** The API reference, in Markdown. */
export const renderReference = (): string =>
  [
    '# API reference',
    'Generated from `src/api` by `npm run generate`.',
    ...kinds.map(section),
  ].join('\n\n') + '\n';

function section(kind: Kind): string {
  const scope = kind.namespaced ? 'namespaced' : 'cluster-scoped';
  const versions = apiVersionsOf(kind).map((apiVersion) => `\`${apiVersion}\``);
  const table = [
    '| Field | Type | Meaning |',
    '| --- | --- | --- |',
    ...rows(jsonSchemaOf(kind), ''),
  ];
  return [
    `## ${kind.kind}`,
    `${versions.join(' or ')}, ${scope}. ${kind.description}`,
    table.join('\n'),
  ].join('\n\n');
}

/** A row for each field that has a description. */
function rows(parent: Schema, prefix: string): string[] {
  return Object.entries(parent.properties ?? {}).flatMap(([name, field]) => {
    const path = prefix + name;
    const within = field.items ? rows(field.items, `${path}[].`) : rows(field, `${path}.`);
    const nested = field.opaque ? [] : within;
    if (!field.description) return nested;
    const type = [typeOf(field), parent.required?.includes(name) && 'required', defaultOf(field)];
    return [
      `| \`${path}\` | ${type.filter(Boolean).join('; ')} | ${field.description} |`,
      ...nested,
    ];
  });
}

function typeOf(field: Schema): string {
  if (field.enum) {
    return field.enum
      .filter(Boolean)
      .map((value) => `\`${value}\``)
      .join(', ');
  }
  if (field.items) {
    return typeof field.maxItems === 'number' ? `list of up to ${field.maxItems}` : 'list';
  }
  if (field.additionalProperties && !field.properties) return 'map';
  const [least, most] = [field.minimum, field.maximum].map((bound) =>
    isSafeIntegerBound(bound) ? undefined : bound,
  );
  if (least === undefined) return field.type ?? 'integer or string';
  return `integer from ${least}${most === undefined ? '' : ` to ${most}`}`;
}

function defaultOf(field: Schema): string | undefined {
  if (field.default === undefined || field.type === 'object') return undefined;
  return `default \`${typeof field.default === 'string' ? field.default : JSON.stringify(field.default)}\``;
}
