import { z } from 'zod';

/** One rule in two languages: CEL for the API server, and a function for `slipway validate`. */
export interface Rule<T> {
  cel: string;
  /** Absent on a rule about a change (`oldSelf`), which a file alone cannot break. */
  holds?: (value: T) => boolean;
  message: string;
}

export function withRules<Schema extends z.ZodType>(
  schema: Schema,
  ...rules: Rule<z.output<Schema>>[]
): Schema {
  return rules
    .reduce(
      (refined, { holds, message }) => (holds ? refined.refine(holds, message) : refined),
      schema,
    )
    .meta({
      'x-kubernetes-validations': rules.map(({ cel, message }) => ({ rule: cel, message })),
    });
}

/** Unlike a bare `pattern`, the refusal says what is wanted. */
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
