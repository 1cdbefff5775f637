import { isMap, isSeq, parseDocument, YAMLMap, type Document } from 'yaml';

export interface Login {
  user: string;
  publicKey: string;
}

const CLOUD_CONFIG =
  /^(?<header>(?:## *template: *jinja[^\n]*\n\s*)?#cloud-config[ \t\r]*(?:\n|$))(?<body>[^]*)$/i;
const JINJA_EXPRESSION = /\{\{[^]*?\}\}/g;
const STAND_IN = /slipwayjinja(\d+)x/g;

/**
 * Adds the guest agent, through which Harvester learns a VM's address, and a login. The rest stays
 * as it was written. Undefined for what is not a cloud-config, or is one only once Jinja has run.
 */
export function withGuestSetup(bootstrap: string, { user, publicKey }: Login): string | undefined {
  const { header, body } = CLOUD_CONFIG.exec(bootstrap)?.groups ?? {};
  if (header === undefined || body === undefined) return undefined;
  // An unquoted expression would be read as a nested map, and written back as one.
  const expressions: string[] = [];
  const isTemplate = header.startsWith('##');
  const plain = isTemplate
    ? body.replaceAll(JINJA_EXPRESSION, (text) => `slipwayjinja${expressions.push(text) - 1}x`)
    : body;
  const document: Document = parseDocument(plain, {
    version: '1.1',
    uniqueKeys: false,
    logLevel: 'silent',
  });
  document.contents ??= new YAMLMap();
  if (document.errors.length > 0 || !isMap(document.contents)) return undefined;

  const account = {
    name: user,
    shell: '/bin/bash',
    sudo: 'ALL=(ALL) NOPASSWD:ALL',
    ssh_authorized_keys: [publicKey],
  };
  const additions = {
    packages: ['qemu-guest-agent'],
    runcmd: [['systemctl', 'enable', '--now', 'qemu-guest-agent.service']],
    ssh_authorized_keys: [publicKey],
    // A list of users replaces the image's own, unless it says "default".
    users: document.has('users') ? [account] : ['default', account],
  };
  if (!document.has('package_update')) document.set('package_update', true);
  for (const [key, items] of Object.entries(additions)) {
    const given = document.get(key);
    if (isSeq(given)) given.items.unshift(...items.map((item) => document.createNode(item)));
    else document.set(key, document.createNode(given ? [...items, given] : items));
  }
  const merged = document.toString({ lineWidth: 0, directives: false });
  const restored = isTemplate
    ? merged.replaceAll(STAND_IN, (text, index: string) => expressions[Number(index)] ?? text)
    : merged;
  return `${header.trimEnd()}\n${restored}`;
}
