import { isMap, isSeq, parseDocument, YAMLMap, type Document } from 'yaml';
import { checkEditableInPlace } from '../../../src/kube/yaml.ts';

export interface SshLogin {
  user: string;
  publicKey: string;
}

const CLOUD_CONFIG =
  /^(?<header>(?:## *template: *jinja[^\n]*\n\s*)?#cloud-config[ \t\r]*(?:\n|$))(?<body>[^]*)$/i;
const JINJA_EXPRESSION = /\{\{[^]*?\}\}/g;
const PLACEHOLDER = /slipwayjinja(\d+)x/g;

/**
 * Adds a login, and the guest agent that reports a VM's address to Harvester. The rest stays as it was
 * written. Returns undefined if the data is not a cloud-config, or becomes valid YAML only after Jinja
 * has run.
 */
export function withGuestSetup(
  bootstrap: string,
  { user, publicKey }: SshLogin,
): string | undefined {
  const { header, body } = CLOUD_CONFIG.exec(bootstrap)?.groups ?? {};
  if (header === undefined || body === undefined) return undefined;
  // An unquoted expression would be read as a nested map, and written back as one.
  const expressions: string[] = [];
  const isTemplate = header.startsWith('##');
  const toPlaceholder = (expression: string): string => {
    expressions.push(expression);
    return `slipwayjinja${expressions.length - 1}x`;
  };
  // After the last "}}", each "{{" would be followed to the end of the text in vain.
  const end = isTemplate && body.includes('}}') ? body.lastIndexOf('}}') + 2 : 0;
  const plain = body.slice(0, end).replaceAll(JINJA_EXPRESSION, toPlaceholder) + body.slice(end);
  checkEditableInPlace(plain, "the machine's bootstrap data");
  const document: Document = parseDocument(plain, {
    version: '1.1',
    uniqueKeys: false,
    logLevel: 'silent',
  });
  document.contents ??= new YAMLMap();
  if (document.errors.length > 0 || !isMap(document.contents)) return undefined;

  if (!document.has('package_update')) document.set('package_update', true);
  const putFirst = (map: YAMLMap, key: string, ...items: unknown[]): void => {
    const given = map.get(key);
    if (isSeq(given)) given.items.unshift(...items.map((item) => document.createNode(item)));
    else map.set(key, document.createNode(given ? [...items, given] : items));
  };
  const root = document.contents;
  putFirst(root, 'packages', 'qemu-guest-agent');
  putFirst(root, 'runcmd', ['systemctl', 'enable', '--now', 'qemu-guest-agent.service']);
  putFirst(root, 'ssh_authorized_keys', publicKey);

  const users = root.get('users');
  const namesake =
    isSeq(users) && users.items.find((each) => isMap(each) && each.get('name') === user);
  const account = {
    name: user,
    shell: '/bin/bash',
    sudo: 'ALL=(ALL) NOPASSWD:ALL',
    ssh_authorized_keys: [publicKey],
  };
  if (isMap(namesake)) {
    putFirst(namesake, 'ssh_authorized_keys', publicKey);
  } else if (user) {
    // A list of users replaces the image's own user, unless the list contains "default".
    putFirst(root, 'users', ...(users ? [account] : ['default', account]));
  }

  const merged = document.toString({ lineWidth: 0, directives: false });
  const restored = isTemplate
    ? merged.replaceAll(PLACEHOLDER, (text, index: string) => expressions[Number(index)] ?? text)
    : merged;
  return `${header.trimEnd()}\n${restored}`;
}
