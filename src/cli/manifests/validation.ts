import { z } from 'zod';
import { applications } from '../../api/application.ts';
import { distributions } from '../../api/distribution.ts';
import { objectName } from '../../api/fields.ts';
import { kinds } from '../../api/kinds.ts';
import { problemsOf } from '../../common/schema-errors.ts';
import type { Deliverable } from '../../delivery/content/content.ts';
import { describeSpecProblems } from '../../delivery/intent/spec-problems.ts';
import { groupOf } from '../../kube/refs.ts';

export interface Finding {
  /** `Kind/name`, or the document's position if it has neither. */
  object: string;
  verdict: 'valid' | 'invalid' | 'skipped';
  problems: string[];
  /** A Distribution or an Application, with its defaults filled in. */
  deliverable?: Deliverable;
  /** The same for any other kind. */
  parsed?: object;
}

const envelope = z.looseObject({
  apiVersion: z.string(),
  kind: z.string(),
  metadata: z
    .looseObject({
      name: z.string().optional(),
      generateName: z.string().optional(),
      namespace: z.string().optional(),
    })
    .optional(),
});

const texts = z.record(z.string(), z.string()).optional();
const metadataRules = z
  .looseObject({
    name: objectName.optional(),
    generateName: z.string().optional(),
    labels: texts,
    annotations: texts,
  })
  .refine(({ name, generateName }) => name ?? generateName, {
    path: ['name'],
    message: 'is required',
  });

const sayRequired: z.core.ParseContext<z.core.$ZodIssue> = {
  error: ({ input }) => (input === undefined ? 'is required' : undefined),
};

/** Checks documents as the hub would, without a hub. Kinds of other API groups are skipped. */
export const validateDocuments = (documents: unknown[], namespace = 'default'): Finding[] =>
  documents.flatMap((document, index) =>
    validate(withoutNulls(document), `document ${index + 1}`, namespace),
  );

function validate(document: unknown, position: string, namespace: string): Finding[] {
  const parsed = envelope.safeParse(document, sayRequired);
  if (!parsed.success) return [finding(position, problemsOf(parsed.error))];
  const { apiVersion, kind: kindName, metadata = {}, status, ...body } = parsed.data;
  if (kindName.endsWith('List') && Array.isArray(body.items)) {
    return body.items.flatMap((item, index) =>
      validate(item, `${position}, item ${index + 1}`, namespace),
    );
  }
  const name = metadata.name ?? metadata.generateName;
  const object = name ? `${kindName}/${name}` : `${kindName} in ${position}`;
  const kind = kinds.find((served) => served.apiVersion === apiVersion && served.kind === kindName);
  if (!kind) return [unserved(object, { apiVersion, kind: kindName })];

  // The hub ignores a status that comes with a manifest, as in the output of `kubectl get`.
  const written = kind.statusMode ? { ...body, status } : body;
  const { data, error } = kind.schema.safeParse(written, sayRequired);
  const issues = error?.issues ?? [];
  const problems = [
    ...problemsOf(z.object({ metadata: metadataRules }).safeParse({ metadata }).error),
    ...problemsOf({ issues: issues.filter((issue) => !isPruned(issue)) }),
  ];
  if (problems.length > 0 || (kind !== distributions && kind !== applications)) {
    return [{ ...finding(object, problems), parsed: data && { ...data, metadata } }];
  }
  const deliverable = {
    ...data,
    metadata: { name: name ?? '', namespace: metadata.namespace || namespace },
  } as Deliverable;
  return [{ ...finding(object, describeSpecProblems(deliverable)), deliverable }];
}

/** A status that was captured from a later release has fields that the hub drops. */
const isPruned = ({ code, path }: z.core.$ZodIssue): boolean =>
  code === 'unrecognized_keys' && path[0] === 'status';

function unserved(object: string, type: { apiVersion: string; kind: string }): Finding {
  const relatives = kinds.filter((served) => groupOf(served) === groupOf(type));
  if (relatives.length === 0) return { object, verdict: 'skipped', problems: [] };
  const served = relatives.map(({ apiVersion, kind }) => `${apiVersion} ${kind}`).join(' and ');
  return finding(object, [
    `${type.apiVersion} ${type.kind} is not served; in this group Slipway serves ${served}`,
  ]);
}

const finding = (object: string, problems: string[]): Finding => ({
  object,
  verdict: problems.length > 0 ? 'invalid' : 'valid',
  problems,
});

/** The hub drops a field that is null, which is what a YAML key with no value is. */
const withoutNulls = (document: unknown): unknown =>
  JSON.parse(JSON.stringify(document, (_key, value: unknown) => value ?? undefined));
