// A model of how IAM evaluates identity policies, for the operators that Slipway's policies use. The
// simulator of AWS enforces no policy.

const listOf = (value) => [value ?? []].flat();

const isLike = (pattern, text) =>
  new RegExp(`^${pattern.split('*').map(RegExp.escape).join('.*')}$`).test(text);

const OPERATORS = {
  StringEquals: (wanted, given) => wanted.includes(given),
  StringNotEquals: (wanted, given) => !wanted.includes(given),
  StringLike: (wanted, given) =>
    given !== undefined && wanted.some((pattern) => isLike(pattern, given)),
  ArnLike: (wanted, given) => OPERATORS.StringLike(wanted, given),
  Bool: ([wanted], given) => wanted === String(given),
  ArnNotLike: (wanted, given) => !OPERATORS.StringLike(wanted, given),
  'ForAnyValue:StringLike': (wanted, given) =>
    listOf(given).some((each) => OPERATORS.StringLike(wanted, each)),
  Null: ([wanted], given) => wanted === String(given === undefined),
};

function applies({ Action, Resource, Condition = {} }, hasVariables, action, { arn, ...context }) {
  // A value whose variable is not set matches nothing.
  const fill = (text) =>
    hasVariables ? text.replaceAll(/\$\{(.+?)\}/g, (_, key) => context[key] ?? '\0') : text;
  return (
    listOf(Action).some((pattern) => isLike(pattern, action)) &&
    listOf(Resource).some((pattern) => isLike(pattern, arn)) &&
    Object.entries(Condition).every(([operator, keys]) =>
      Object.entries(keys).every(([key, wanted]) =>
        OPERATORS[operator](listOf(wanted).map(fill), context[key]),
      ),
    )
  );
}

/** The statements that apply to one resource, which is its `arn` with its condition keys. */
export const statementsFor = (policies, action, resource) =>
  policies.flatMap(({ Version, Statement }) =>
    // In the older version of the language, which is the default, a variable is plain text.
    Statement.filter((statement) => applies(statement, Version === '2012-10-17', action, resource)),
  );

/** A call needs an Allow and no Deny for each of its resources. */
export const isAllowed = (policies, caller, action, resources) =>
  resources.every((resource) => {
    const effects = statementsFor(policies, action, { ...caller, ...resource }).map(
      ({ Effect }) => Effect,
    );
    return effects.includes('Allow') && !effects.includes('Deny');
  });
