import { expect, onTestFinished, test, vi } from 'vitest';
import { ACCOUNT, ensureAccount } from '../../../src/cli/members/hub-account.ts';

const bindingOf = (name, role, subject = ACCOUNT) => ({
  metadata: { name },
  roleRef: { name: role },
  subjects: [{ kind: 'ServiceAccount', ...subject }],
});

test.for([
  ['keeps', 'its own binding', bindingOf('slipway-hub', 'cluster-admin')],
  ['keeps', 'a renamed binding', bindingOf('fleet', 'cluster-admin')],
  ['revokes', 'a lesser role', bindingOf('fleet', 'view')],
  ['revokes', 'no binding', bindingOf('fleet', 'cluster-admin', { ...ACCOUNT, name: 'other' })],
])("join %s the tokens of a hub's account that has %s", async ([outcome, , binding]) => {
  const stderr = vi.spyOn(console, 'error').mockReturnValue();
  onTestFinished(() => stderr.mockRestore());
  let account = { metadata: { uid: 'old' } };
  const member = {
    list: async () => [binding],
    get: async () => account,
    delete: async () => (account = undefined),
    apply: async () => account ?? { metadata: { uid: 'new' } },
    applyManifest: async () => {},
  };
  const isRevoked = outcome === 'revokes';
  expect(await ensureAccount(member, { add() {} })).toBe(isRevoked ? 'new' : 'old');
  expect(stderr.mock.calls.join().includes('revokes all its tokens')).toBe(isRevoked);
});
