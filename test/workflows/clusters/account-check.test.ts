import { expect, test } from 'vitest';
import { failAlways, stallWith, startWorkflow } from '../../support/workflows/harness.ts';

test.for([
  ['the answer of the platform', () => 'the login works', true, 'the login works'],
  [
    'the message of a stall',
    stallWith('CredentialsRefused', 'correct the Secret'),
    false,
    'correct the Secret',
  ],
  [
    'any other error, with advice',
    failAlways('connection refused'),
    false,
    "connection refused; check the account's address, and that the workers can reach it",
  ],
])(
  'the check of an account tries once, and returns %s',
  async ([, probeAccount, isWell, message]) => {
    const run = await startWorkflow('accountCheck', ['main'], { activities: { probeAccount } });
    expect(await run.untilEnded()).toEqual({ status: 'Completed', result: { isWell, message } });
    expect(run.calls).toMatchObject([{ name: 'probeAccount', args: ['main'], proxy: 'clouds' }]);
  },
);
