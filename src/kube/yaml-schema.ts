// What the words of a YAML text mean to kubectl. It reads YAML 1.1, in which `0644` is octal and `yes` is
// true, but it leaves dates and `12:30` as text, and it ignores tags that it does not know.
import {
  boolCoreTag,
  boolYaml11Tag,
  defineScalarTag,
  DUMP_SCHEMA,
  FAILSAFE_SCHEMA,
  mapTag,
  mergeTag,
  NOT_RESOLVED,
  nullYaml11Tag,
  seqTag,
  strTag,
} from 'js-yaml';
import { fromBase64 } from './builtin.ts';

/** Underscores may group the digits, but only after the number has begun. */
const MAY_BE_NUMBER = /^[-+]?(0[box]|[\d.][\d_.]*([eE][-+]?\d+)?$)/;
const NUMBER_STARTS = '+-.0123456789'.split('');
const INTEGER = /^([-+]?)(0b[01]+|0o[0-7]+|0x[\da-fA-F]+|\d+)$/;
const OCTAL = /^0[0-7]+$/;
const FLOAT = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i;

function integerIn(text: string): number | undefined {
  const [, sign, digits] = INTEGER.exec(text) ?? [];
  if (digits === undefined) return undefined;
  const amount = OCTAL.test(digits) ? Number.parseInt(digits, 8) : Number(digits);
  return sign === '-' ? 0 - amount : amount;
}

const floatIn = (text: string): number | undefined => (FLOAT.test(text) ? Number(text) : undefined);

const numberTag = (name: string, numberIn: (text: string) => number | undefined) =>
  defineScalarTag(`tag:yaml.org,2002:${name}`, {
    implicit: true,
    implicitFirstChars: NUMBER_STARTS,
    resolve(text) {
      const number = MAY_BE_NUMBER.test(text) ? numberIn(text.replaceAll('_', '')) : undefined;
      // A short Git hash such as 12e4567 is too large to be a number, and stays text.
      return number !== undefined && Number.isFinite(number) ? number : NOT_RESOLVED;
    },
    identify: () => false,
  });

const anyOtherTag = { tagName: '', matchByTagPrefix: true };

export const KUBECTL_SCHEMA = FAILSAFE_SCHEMA.withTags(
  nullYaml11Tag,
  boolYaml11Tag,
  numberTag('int', integerIn),
  numberTag('float', floatIn),
  mergeTag,
  defineScalarTag('tag:yaml.org,2002:binary', { resolve: fromBase64, identify: () => false }),
  [strTag, seqTag, mapTag].map((tag) => ({ ...tag, ...anyOtherTag })),
);

/** kustomize reads the settings of a plugin as YAML 1.2, in which `yes` and `on` are texts. */
export const PLUGIN_SCHEMA = KUBECTL_SCHEMA.withTags(boolCoreTag);

/** For writing. It quotes each text that kubectl or either version of YAML would read as something else. */
export const QUOTING_SCHEMA = DUMP_SCHEMA.withTags(
  defineScalarTag('!number', {
    implicit: true,
    implicitFirstChars: NUMBER_STARTS,
    resolve(text) {
      // kubectl also takes `0XFF` and `1e_3` for numbers.
      const digits = text.replaceAll('_', '').toLowerCase();
      return integerIn(digits) ?? floatIn(digits) ?? NOT_RESOLVED;
    },
    identify: () => false,
  }),
);
