import { expect, test } from 'vitest';
import {
  consoleOutputIn,
  consoleOutputSecretOf,
} from '../../../src/clusters/provisioned/console-output.ts';

const [BEGIN, END] = ['BEGIN', 'END'].map((word) => `-----${word} RSA PRIVATE KEY-----`);

const kept = (output) =>
  consoleOutputIn(
    consoleOutputSecretOf({ spec: { id: 'id' } }, { machine: 'dev-master-0', time: 'now', output }),
  ).output;

test.for([
  [
    'a bootstrap token',
    'join --token abcdef.0123456789abcdef failed',
    'join --token abcdef.*** failed',
  ],
  [
    'keys',
    `a\n${BEGIN}\nk\n${END}\nb\n${BEGIN}\nk\n${END}`,
    'a\n[a private key]\nb\n[a private key]',
  ],
  ['a key whose start was cut off', `k\n${END}\nb`, '[a private key]\nb'],
  ['a key whose end was cut off', `a\n${BEGIN}\nk`, 'a\n[a private key]'],
  ['colours', '[\u001B[0;32m  OK  \u001B[0m] Started\r\n', '[  OK  ] Started\n'],
])('console output is kept without %s', ([, output, expected]) => {
  expect(kept(output)).toBe(expected);
});

test('of long console output, the end is kept', () => {
  expect(kept(`${'booting\n'.repeat(200_000)}the cause`)).toMatch(/^[^]{65527}the cause$/);
});
