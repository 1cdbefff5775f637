import { z } from 'zod';
import { applications } from '../../api/application.ts';
import { distributions } from '../../api/distribution.ts';
import { objectName } from '../../api/fields.ts';
import { apiVersionsOf, type Kind } from '../../api/kind.ts';
import { kinds } from '../../api/kinds.ts';
import { required } from '../../common/failures.ts';
import { problemsOf } from '../../common/schema-errors.ts';
import type { Deliverable } from '../../delivery/content/content.ts';
import { findHealthCheckProblem } from '../../delivery/health/custom-checks.ts';
import { describeSpecProblems } from '../../delivery/intent/spec-problems.ts';
import type { KubeObject } from '../../kube/objects.ts';
import { groupOf } from '../../kube/refs.ts';
import { describeExcess, describeLongAnnotations } from './sizes.ts';

export interface ValidationResult {
  /** `Kind/name`, or the document's position if it lacks either. */
  label: string;
  outcome: 'valid' | 'invalid' | 'skipped';
  problems: string[];
  /** Set if Slipway serves the document's kind. */
  kind?: Kind;
  /**
   * Set if the document is valid: the object as the hub would store it. Its defaults are filled in,
   * and it has a namespace exactly if its kind is namespaced.
   */
  object?: KubeObject;
}

const envelopeSchema = z.looseObject({
  apiVersion: z.string(),
  kind: z.string(),
  metadata: z
    .looseObject({
      name: z.string().optional(),
      generateName: z.string().optional(),
      namespace: z.string().optional(),
    })
    .default({}),
});

type Envelope = z.output<typeof envelopeSchema>;

const stringMap = z.record(z.string(), z.string()).optional();
const metadataSchema = z.object({
  metadata: z
    .looseObject({
      name: objectName.optional(),
      generateName: z.string().optional(),
      labels: stringMap,
      annotations: stringMap,
    })
    .refine(({ name, generateName }) => name ?? generateName, {
      path: ['name'],
      message: 'is required',
    }),
});

const missingIsRequired: z.core.ParseContext<z.core.$ZodIssue> = {
  error: ({ input }) => (input === undefined ? 'is required' : undefined),
};

/**
 * Checks documents as the hub would, without a hub. Kinds of other API groups are skipped.
 * `namespace` is for the objects that name none.
 */
export const validateDocuments = (
  documents: unknown[],
  namespace = 'default',
): ValidationResult[] =>
  documents.flatMap((document, index) =>
    validateDocument(withoutNulls(document), `document ${index + 1}`, namespace),
  );

function validateDocument(
  document: unknown,
  position: string,
  namespace: string,
): ValidationResult[] {
  const parsed = envelopeSchema.safeParse(document, missingIsRequired);
  if (!parsed.success) {
    return [{ label: position, outcome: 'invalid', problems: problemsOf(parsed.error) }];
  }
  const envelope = parsed.data;
  if (envelope.kind.endsWith('List') && Array.isArray(envelope.items)) {
    return envelope.items.flatMap((item, index) =>
      validateDocument(item, `${position}, item ${index + 1}`, namespace),
    );
  }
  const name = envelope.metadata.name ?? envelope.metadata.generateName;
  const label = name ? `${envelope.kind}/${name}` : `${envelope.kind} in ${position}`;
  const kind = kinds.find(
    (served) =>
      served.kind === envelope.kind && apiVersionsOf(served).includes(envelope.apiVersion),
  );
  if (!kind) return [unservedResult(label, envelope)];
  if (kind.isInternal) {
    const problem = `Slipway creates each ${kind.kind} of ${groupOf(kind)} itself; take this one out`;
    return [{ label, outcome: 'invalid', problems: [problem] }];
  }

  const { object, problems } = parseObject(kind, envelope, namespace);
  return [{ label, kind, object, problems, outcome: object ? 'valid' : 'invalid' }];
}

function parseObject(
  kind: Kind,
  { apiVersion: _apiVersion, kind: _kind, metadata, status, ...body }: Envelope,
  defaultNamespace: string,
): Pick<ValidationResult, 'object' | 'problems'> {
  // A manifest that comes from `kubectl get` has a status. The hub ignores it for most kinds.
  const readsStatus = kind.statusMode !== undefined;
  const { data, error } = kind.schema.safeParse(
    readsStatus ? { ...body, status } : body,
    missingIsRequired,
  );
  const schemaProblems = [
    ...problemsOf(metadataSchema.safeParse({ metadata }).error),
    ...problemsOf({
      issues: (error?.issues ?? []).filter((issue) => !isUnknownStatusField(issue)),
    }),
  ];
  if (schemaProblems.length > 0) return { problems: schemaProblems };

  const name = required(metadata.name ?? metadata.generateName, 'metadata.name');
  // As on the hub, an empty namespace counts as none.
  const namespace = kind.namespaced ? metadata.namespace || defaultNamespace : undefined;
  // zod returns no data if there was an unknown status field.
  const object = { ...(data ?? body), metadata: { ...metadata, name, namespace } };
  const problems = [
    ...(isDeliverable(kind) ? describeSpecProblems(object as Deliverable) : describeExcess(object)),
    ...describeLongAnnotations(object),
  ];
  return problems.length > 0 ? { problems } : { object, problems };
}

const isDeliverable = (kind: Kind | undefined): boolean =>
  kind === distributions || kind === applications;

/** A step of its own, because the expressions are parsed in another thread. */
export async function withHealthChecksParsed(result: ValidationResult): Promise<ValidationResult> {
  const { kind, object } = result;
  if (!object || !isDeliverable(kind)) return result;
  const problem = await findHealthCheckProblem(object as Deliverable);
  if (!problem) return result;
  return { ...result, outcome: 'invalid', object: undefined, problems: [problem.message] };
}

/** A status that was saved from a later release may have more fields. The hub drops them. */
const isUnknownStatusField = ({ code, path }: z.core.$ZodIssue): boolean =>
  code === 'unrecognized_keys' && path[0] === 'status';

/** An unknown kind in one of Slipway's API groups is a mistake. Any other is not Slipway's to judge. */
function unservedResult(label: string, envelope: Envelope): ValidationResult {
  const inGroup = kinds.filter((served) => groupOf(served) === groupOf(envelope));
  if (inGroup.length === 0) return { label, outcome: 'skipped', problems: [] };
  const served = inGroup
    .map((kind) => `${apiVersionsOf(kind).join(' or ')} ${kind.kind}`)
    .join(' and ');
  const problem = `${envelope.apiVersion} ${envelope.kind} is not served; in this group Slipway serves ${served}`;
  return { label, outcome: 'invalid', problems: [problem] };
}

/** A YAML key without a value is null, and the hub drops such fields. */
const withoutNulls = (document: unknown): unknown =>
  JSON.parse(JSON.stringify(document, (_key, value: unknown) => value ?? undefined));
