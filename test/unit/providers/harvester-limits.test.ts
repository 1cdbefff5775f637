import { expect, test } from 'vitest';
import { withGuestSetup } from '../../../activities/providers/harvester/user-data.ts';

const LOGIN = { user: 'ubuntu', publicKey: 'ssh-ed25519 AAAA' };

test('bootstrap data that is too large to edit is refused, and the limit is named', () => {
  const bootstrap = `#cloud-config\nruncmd:\n${'- a\n'.repeat(20_000)}`;
  expect(() => withGuestSetup(bootstrap, LOGIN)).toThrow('the limit of 50,000 YAML tokens');
});

test('Jinja expressions are kept, also before braces that never close', () => {
  const body = `a: {{ b }}\nc: "${'{{'.repeat(1000)}"\n`;
  expect(withGuestSetup(`## template: jinja\n#cloud-config\n${body}`, LOGIN)).toContain(body);
});
