// `spec.ignoreFields` travels as an annotation on each object that it names. It is thereby part of the
// manifest, so a change of the rules is delivered, shown to approvers and rolled back like any other.
import { Pointer } from 'rfc6902';
import type { IgnoreRule } from '../../api/ignore-fields.ts';
import { annotations } from '../../api/names.ts';
import { Stalled } from '../../common/failures.ts';
import { memoize } from '../../common/memoize.ts';
import type { Manifest } from '../../kube/objects.ts';
import { isTargetOf } from './overrides.ts';
import { isSecret } from './render.ts';
import { isJobOrPod } from './workload.ts';

/** In a path, it stands for every item of a list or key of a map. */
export const ANY = '*';

/** Every copy carries its paths, so their length is multiplied by the objects and the clusters. */
const MAX_CHARACTERS_PER_OBJECT = 4096;

const stepsOf = (pointer: string): string[] => Pointer.fromJSON(pointer).tokens.slice(1);

/** The fields of a rendered object that are left to others, each as the steps that lead to it. */
export const ignoredPathsOf = memoize((object: Manifest): string[][] => {
  const text = object.metadata.annotations?.[annotations.ignoreFields];
  if (text === undefined) return [];
  return (JSON.parse(text) as string[]).map((pointer) => {
    // All of a list's items are the list, including the items that others add or remove.
    const [field = '', ...rest] = stepsOf(pointer.replace(/(\/\*)+$/, ''));
    // A member stores `stringData` in `data`.
    return [field === 'stringData' && isSecret(object) ? 'data' : field, ...rest];
  });
});

interface RuleOptions {
  /** For the rules that have no target. */
  defaultTarget?: IgnoreRule['target'];
  /** These are not all of the objects, so a rule need not match one. */
  mayMatchNothing?: boolean;
}

/** Throws Stalled for a rule that cannot work. */
export function withIgnoreRules(
  objects: Manifest[][],
  given: readonly IgnoreRule[] = [],
  { defaultTarget, mayMatchNothing }: RuleOptions = {},
): Manifest[][] {
  if (given.length === 0) return objects;
  const rules = given.map((rule) => ({ target: defaultTarget, ...rule }));
  const all = mayMatchNothing ? undefined : objects.flat();
  for (const [index, rule] of rules.entries()) checkRule(rule, index, all);

  const texts = new Map<string, string>();
  function annotated(object: Manifest): Manifest {
    const indices = rules.flatMap((rule, index) => (isFor(rule, object) ? [index] : []));
    if (indices.length === 0) return object;
    const text = texts.get(indices.join()) ?? textOf(indices.flatMap((at) => rules[at] ?? []));
    texts.set(indices.join(), text);
    const marks = { ...object.metadata.annotations, [annotations.ignoreFields]: text };
    return { ...object, metadata: { ...object.metadata, annotations: marks } };
  }
  return objects.map((alternatives) => alternatives.map(annotated));
}

/** Any change of its manifest runs a Job again, so a rule reaches one only by naming its kind. */
const isFor = (rule: IgnoreRule, object: Manifest): boolean =>
  isTargetOf(rule, object) && (rule.target?.kind !== undefined || !isJobOrPod(object));

function textOf(rules: readonly IgnoreRule[]): string {
  const text = JSON.stringify([...new Set(rules.flatMap(({ paths }) => paths))].sort());
  if (text.length <= MAX_CHARACTERS_PER_OBJECT) return text;
  throw new Stalled(
    'InvalidResource',
    `spec.ignoreFields has more than ${MAX_CHARACTERS_PER_OBJECT} characters of paths for one object; give each rule a target, or use "*"`,
  );
}

function checkRule(rule: IgnoreRule, index: number, objects?: readonly Manifest[]): void {
  const invalid = (cause: string): Stalled =>
    new Stalled('InvalidResource', `spec.ignoreFields[${index}] ${cause}`);
  if (objects && !objects.some((object) => isFor(rule, object))) {
    throw invalid('has a target that matches no object; correct its kind or name');
  }
  for (const path of rule.paths) {
    if (!/^(\/[^/]+)+$/.test(path)) {
      throw invalid(`has the path "${path}"; write it with slashes, as in /spec/replicas`);
    }
    if (!mayBeIgnored(stepsOf(path))) {
      throw invalid(
        `has the path "${path}", which covers the object's identity or Slipway's own marks; of the metadata, name single labels or annotations, as in /metadata/labels/tier`,
      );
    }
  }
}

function mayBeIgnored([field = ANY, map = '', key = ANY]: string[]): boolean {
  if (field !== 'metadata') return ![ANY, 'apiVersion', 'kind'].includes(field);
  return ['labels', 'annotations'].includes(map) && key !== ANY && !key.startsWith('slipway.dev/');
}
