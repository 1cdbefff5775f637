// Finds the objects in vCenter that a claim names.
import { z } from 'zod';
import { isListedImage } from '../../../src/clusters/blueprint/images.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { formatList } from '../../../src/common/text.ts';
import type { VsphereSession } from './session.ts';
import { VSPHERE_BLOCK } from './settings.ts';
import { flag, ref } from './vcenter/shapes.ts';
import type { Ref } from './vcenter/soap.ts';

interface InventoryKind {
  /** The datacenter's folder that holds objects of this kind. */
  root: string;
  /** Its types in vCenter. The others are subtypes of the first. */
  types: [string, ...string[]];
  /** The field of the claim that names the object. */
  field: string;
  /** The reason to report if the object does not exist. */
  reason: string;
}

const INVENTORY_KINDS = {
  template: {
    root: 'vm',
    types: ['VirtualMachine'],
    field: 'vcenterTemplate',
    reason: 'ImageNotFound',
  },
  folder: { root: 'vm', types: ['Folder'], field: 'vcenterFolder', reason: 'FolderNotFound' },
  datastore: {
    root: 'datastore',
    types: ['Datastore'],
    field: 'vcenterDataStore',
    reason: 'DatastoreNotFound',
  },
  'resource pool': {
    root: 'host',
    types: ['ResourcePool'],
    field: 'vcenterResourcePool',
    reason: 'ResourcePoolNotFound',
  },
  network: {
    root: 'network',
    types: ['Network', 'DistributedVirtualPortgroup', 'OpaqueNetwork'],
    field: 'vcenterNetwork',
    reason: 'NetworkNotFound',
  },
} satisfies Record<string, InventoryKind>;

const named = z.object({ name: z.string() });

const findByPath = ({ vcenter }: VsphereSession, inventoryPath: string): Promise<Ref | undefined> =>
  vcenter.call(
    'FindByInventoryPath',
    'searchIndex',
    { inventoryPath: inventoryPath.replace(/^\/+/, '') },
    ref.optional(),
  );

/** vCenter stores these three characters of a name escaped. */
export const unescapeName = (name: string): string =>
  name.replaceAll(/%(25|2f|5c)/gi, decodeURIComponent);

/** The field that a wrong name came from: the claim's, or the account's default. */
function fieldToCorrect(
  { access, account, cluster }: VsphereSession,
  field: string,
  name: string,
): string {
  const defaults: Record<string, [string, boolean] | undefined> = {
    vcenterTemplate: ['images', !cluster.spec.providerVsphereSpec?.vcenterTemplate],
    vcenterDataCenter: ['vsphere.datacenter', name === access.datacenter],
    vcenterDataStore: ['vsphere.datastore', name === access.datastore],
    vcenterResourcePool: ['vsphere.resourcePool', name === access.resourcePool],
  };
  const [accountField, comesFromAccount] = defaults[field] ?? [];
  return comesFromAccount
    ? `spec.${accountField} of CloudAccount ${account.metadata.name}`
    : `${VSPHERE_BLOCK}.${field}`;
}

/**
 * `name` is a full inventory path, a path within the datacenter, or a name that occurs once in it.
 * `origin` is the field that has the name, if that is neither the claim's nor the account's default.
 */
export async function locate(
  vsphere: VsphereSession,
  kind: keyof typeof INVENTORY_KINDS,
  name: string,
  origin?: string,
): Promise<Ref> {
  const {
    vcenter,
    settings: { datacenter },
    access,
  } = vsphere;
  const { root, types, field, reason } = INVENTORY_KINDS[kind];
  const prefix = `/${datacenter.replace(/^\/|\/$/g, '')}/`;
  const container = await findByPath(vsphere, prefix + root);
  if (container?.type !== 'Folder') {
    throw new Stalled(
      'DatacenterNotFound',
      `vCenter ${access.server} has no datacenter ${JSON.stringify(datacenter)}; correct ${fieldToCorrect(vsphere, 'vcenterDataCenter', datacenter)}, with its path if it is in a folder`,
    );
  }
  const within = name.startsWith(prefix) ? name.slice(prefix.length) : name;
  const exact = await findByPath(
    vsphere,
    prefix + (within.split('/')[0] === root ? within : `${root}/${within}`),
  );
  if (exact && types.some((type) => type === exact.type)) return exact;

  const all = await vcenter.list(types[0], named, container);
  const [only, ...others] = all.filter((each) => unescapeName(each.name) === name);
  if (only && others.length === 0) return only.ref;

  const source = origin ?? fieldToCorrect(vsphere, field, name);
  // A requester must not learn the names of other people's VMs and folders.
  const choices =
    root === 'datastore' || root === 'network'
      ? ` (it has ${formatList(all.map((each) => each.name))})`
      : '';
  throw new Stalled(
    reason,
    only
      ? `datacenter ${datacenter} has ${others.length + 1} of ${kind} ${JSON.stringify(name)}; give its path in ${source}`
      : `datacenter ${datacenter} has no ${kind} ${JSON.stringify(name)}${choices}; correct ${source}, or add it and run "slipway retry"`,
  );
}

/**
 * A claim may name only a template, because a clone of any VM would expose that VM's disks. The
 * account's images may also be ordinary VMs.
 */
export async function locateTemplate(vsphere: VsphereSession, name: string): Promise<Ref> {
  const template = await locate(vsphere, 'template', name);
  const { 'config.template': isTemplate } = await vsphere.vcenter.read(
    template,
    z.object({ 'config.template': flag }),
  );
  if (isTemplate || isListedImage(vsphere.account, name)) {
    return template;
  }
  throw new Stalled(
    'ImageNotFound',
    `${JSON.stringify(name)} is a VM and not a template; correct ${VSPHERE_BLOCK}.vcenterTemplate`,
  );
}
