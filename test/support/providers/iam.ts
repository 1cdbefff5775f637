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
  ArnNotLike: (wanted, given) => !OPERATORS.StringLike(wanted, given),
  'ForAnyValue:StringLike': (wanted, given) =>
    listOf(given).some((each) => OPERATORS.StringLike(wanted, each)),
  Null: ([wanted], given) => wanted === String(given === undefined),
};

function applies({ Action, Resource, Condition = {} }, action, arn, context) {
  // A value whose variable is not set matches nothing.
  const fill = (text) => text.replaceAll(/\$\{(.+?)\}/g, (_, key) => context[key] ?? '\0');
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

/** A call needs an Allow and no Deny for each of its resources. A resource is its `arn` with its condition keys. */
export const isAllowed = (statements, caller, action, resources) =>
  resources.every(({ arn, ...keys }) => {
    const effects = statements
      .filter((statement) => applies(statement, action, arn, { ...caller, ...keys }))
      .map(({ Effect }) => Effect);
    return effects.includes('Allow') && !effects.includes('Deny');
  });
