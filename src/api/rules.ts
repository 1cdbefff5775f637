import { z } from 'zod';

/**
 * A validation rule, written twice: in CEL for the API server, and as a function for `slipway
 * validate`.
 */
export interface Rule<T> {
  cel: string;
  /**
   * Absent if the rule compares the object with its earlier self (`oldSelf`), because a manifest
   * alone cannot break such a rule.
   */
  holds?: (value: T) => boolean;
  message: string;
}

const VALIDATIONS = 'x-kubernetes-validations';

/** The rules that the schema already has stay. */
export function withRules<Schema extends z.ZodType>(
  schema: Schema,
  ...rules: Rule<z.output<Schema>>[]
): Schema {
  const earlier = z.array(z.unknown()).default([]).parse(schema.meta()?.[VALIDATIONS]);
  return rules
    .reduce(
      (refined, { holds, message }) => (holds ? refined.refine(holds, message) : refined),
      schema,
    )
    .meta({
      [VALIDATIONS]: [...earlier, ...rules.map(({ cel, message }) => ({ rule: cel, message }))],
    });
}

/**
 * A string that must match `pattern`. Unlike a CRD's `pattern`, it is refused with a message that
 * says what is expected.
 */
export const matching = (pattern: RegExp, maxLength: number, message: string): z.ZodString =>
  withRules(z.string().max(maxLength), {
    cel: `self.matches(r'${pattern.source}')`,
    holds: (value) => pattern.test(value),
    message,
  });

/** A rule that exactly one of two fields is set. */
export const eitherOf = <T extends object>(
  first: keyof T & string,
  second: keyof T & string,
): Rule<T> => ({
  cel: `has(self.${first}) != has(self.${second})`,
  holds: (value) => (value[first] === undefined) !== (value[second] === undefined),
  message: `set exactly one of ${first} and ${second}`,
});
