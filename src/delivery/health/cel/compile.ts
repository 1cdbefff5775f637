// Turns a team's CEL expression into a function. Only the evaluating thread loads this module.
import {
  celEnv,
  celFunc,
  CelScalar,
  isCelError,
  isCelList,
  parse,
  plan,
  type CelInput,
  type CelValue,
} from '@bufbuild/cel';
import { strings } from '@bufbuild/cel/ext';
import { messageOf } from '../../../common/failures.ts';
import { isRecord, type JsonObject } from '../../../common/json.ts';

export type Variables = Record<string, CelInput>;
export type Predicate = (variables: Variables) => boolean;

type Expr = NonNullable<ReturnType<typeof parse>['expr']>;

/** For one evaluation: the characters of all texts that it makes, and the items of any one list. */
const MAX_MADE = 4_000_000;
/** One call of these can make a value that is far larger than its arguments. */
const UNBOUNDED_FUNCTIONS = ['format', 'join', 'replace'];
/** No expression can name this function, since it is not an identifier. */
const MEASURE = '@measure';

let charactersMade = 0;

/** A time limit does not bound memory: thirty additions are enough to double a text to a gigabyte. */
function measure(value: CelValue): CelValue {
  if (typeof value === 'string' || value instanceof Uint8Array) charactersMade += value.length;
  if (charactersMade > MAX_MADE || (isCelList(value) && value.size > MAX_MADE)) {
    throw new Error('it makes values that are too large');
  }
  return value;
}

const env = celEnv({
  funcs: [
    ...strings.filter(({ name }) => !UNBOUNDED_FUNCTIONS.includes(name)),
    celFunc(MEASURE, [CelScalar.DYN], CelScalar.DYN, measure),
  ],
});

/** Throws if the expression is not valid. The predicate throws if it cannot be evaluated. */
export function compile(expression: string): Predicate {
  const parsed = parseExplained(expression);
  for (const call of callsIn(parsed.expr)) checkAndMeasure(call);
  const evaluate = plan(env, parsed);
  return (variables) => {
    charactersMade = 0;
    const result = evaluate(variables);
    if (isCelError(result)) {
      const isUnbound = result.message === 'unresolved attribute';
      throw new Error(isUnbound ? 'it reads a field that the object lacks' : result.message);
    }
    if (typeof result !== 'boolean') throw new Error('its result is neither true nor false');
    return result;
  };
}

/** The top-level fields of an object, as in Flux. */
export const variablesOf = (object: JsonObject): Variables =>
  Object.fromEntries(Object.entries(object).map(([name, value]) => [name, toCel(value)]));

/** Whole numbers are CEL's `int`, which it does not add to a `double`. */
function toCel(value: unknown): CelInput {
  if (Array.isArray(value)) return value.map(toCel);
  if (isRecord(value)) return new Map(Object.entries(variablesOf(value)));
  if (typeof value === 'number') return Number.isSafeInteger(value) ? BigInt(value) : value;
  return typeof value === 'string' || typeof value === 'boolean' ? value : null;
}

function parseExplained(expression: string): ReturnType<typeof parse> {
  try {
    return parse(expression);
  } catch (error) {
    const hint = /[.[]\?/.test(expression) ? ' (".?" is not supported, so use has())' : '';
    throw new Error(messageOf(error).replace(/^<input>:/, 'at ') + hint, { cause: error });
  }
}

function callsIn(node: unknown): Expr[] {
  if (Array.isArray(node)) return node.flatMap(callsIn);
  if (!isRecord(node) || node instanceof Uint8Array) return [];
  const inner = Object.values(node).flatMap(callsIn);
  return isRecord(node.exprKind) && node.exprKind.case === 'callExpr'
    ? [...inner, node as Expr]
    : inner;
}

/** Refuses a call of an unknown function, and passes the result of any that makes a value through `measure`. */
function checkAndMeasure(call: Expr): void {
  const { exprKind } = call;
  if (exprKind.case !== 'callExpr') return;
  const name = exprKind.value.function;
  const isOperator = /^[@!-]|^_.*[^\w]/.test(name);
  if (!isOperator && !env.funcs.find(name) && !env.funcs.find(`strings.${name}`)) {
    throw new Error(`there is no function ${name}`);
  }
  if (isOperator && name !== '_+_') return;
  const value = { ...exprKind.value, function: MEASURE, target: undefined, args: [{ ...call }] };
  call.exprKind = { case: 'callExpr', value };
}
