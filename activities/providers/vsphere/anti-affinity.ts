// The DRS rule that keeps a cluster's masters on different hosts after they have been placed.
import { z } from 'zod';
import { Stalled } from '../../../src/common/failures.ts';
import { withLease } from '../../runtime/lease.ts';
import { recordEvent } from '../../runtime/events.ts';
import { drsShape, fetchPoolOwner, listUsableHosts } from './hosts.ts';
import { findMasters, type OwnVm } from './marks.ts';
import { translateVcenterError, type VsphereSession } from './session.ts';
import { flag, many, ref, VcenterFault } from './vcenter/shapes.ts';
import type { Ref, Struct } from './vcenter/soap.ts';

const RULE_TYPE = 'ClusterAntiAffinityRuleSpec';
const PRIVILEGE = 'Host.Inventory.EditCluster';

const ruleShape = z.object({
  $type: z.string().optional(),
  key: z.string(),
  enabled: flag,
  name: z.string().optional(),
  vm: many(ref),
});
type Rule = z.output<typeof ruleShape>;

const computeClusterShape = z.object({
  configurationEx: drsShape.extend({ rule: many(ruleShape) }),
});

interface RuleChange {
  computeCluster: Ref;
  rulesSpec: Struct;
}

/** The name is the rule's mark. */
const ruleNameOf = ({ cluster }: VsphereSession): string => `slipway-${cluster.spec.id}-masters`;

/**
 * Makes the rule match the masters that exist. If vCenter refuses that for good, the masters are still
 * placed apart, which is better than a cluster that cannot be built or repaired.
 */
export async function keepMastersApart(vsphere: VsphereSession): Promise<void> {
  const { hub, cluster, account, signal } = vsphere;
  const plan = async (): Promise<RuleChange[]> => planChanges(vsphere, await findMasters(vsphere));
  if ((await plan()).length === 0) return;
  // The masters of a failed build are removed side by side.
  await withLease(hub, `${cluster.spec.id}-drs-rule`, signal, async (held) => {
    try {
      await applyChanges({ ...vsphere, signal: held }, await plan());
    } catch (error) {
      const isRefusal =
        error instanceof VcenterFault && translateVcenterError(error, account) instanceof Stalled;
      if (!isRefusal) throw error;
      const remedy =
        error.type === 'NoPermission'
          ? `grant the user of CloudAccount ${account.metadata.name} ${PRIVILEGE} on the vSphere cluster`
          : `${error.message}, so fix the cause in vCenter`;
      await recordEvent(hub, cluster, {
        type: 'Warning',
        reason: 'AntiAffinityRefused',
        message: `DRS may move two masters to one host, because vCenter does not let Slipway write the rule ${ruleNameOf(vsphere)}; ${remedy}, then run "slipway retry"`,
      });
    }
  });
}

export const removeRule = async (vsphere: VsphereSession): Promise<void> =>
  applyChanges(vsphere, await planChanges(vsphere, []));

async function applyChanges(
  { vcenter, signal }: VsphereSession,
  changes: RuleChange[],
): Promise<void> {
  for (const { computeCluster, rulesSpec } of changes) {
    // Without `modify`, vCenter would reset every other setting of the vSphere cluster.
    const args = { spec: { $type: 'ClusterConfigSpecEx', rulesSpec }, modify: true };
    await vcenter.run('ReconfigureComputeResource_Task', computeCluster, args, signal);
  }
}

/** Looks at every vSphere cluster, because the masters may have been moved, or their resource pool renamed. */
async function planChanges(vsphere: VsphereSession, masters: OwnVm[]): Promise<RuleChange[]> {
  const name = ruleNameOf(vsphere);
  const owners = await Promise.all(
    masters.map(async ({ pool }) => pool && (await fetchPoolOwner(vsphere, pool)).id),
  );
  const all = await vsphere.vcenter.list('ClusterComputeResource', computeClusterShape);
  const changes = [];
  for (const { ref: computeCluster, configurationEx } of all) {
    const inside = masters.filter((_, index) => owners[index] === computeCluster.id);
    const members = configurationEx.drsConfig.enabled
      ? await chooseMembers(vsphere, computeCluster, inside)
      : [];
    const rule = configurationEx.rule.find(
      (each) => each.$type === RULE_TYPE && each.name === name,
    );
    const rulesSpec = ruleSpecFor(name, rule, members);
    if (rulesSpec) changes.push({ computeCluster, rulesSpec });
  }
  return changes;
}

/**
 * DRS does not power on a VM that would break a rule, so the rule has no more masters than there are
 * hosts for. It leaves out those whose hosts do not work, and then the oldest, beside which a surge
 * machine is placed.
 */
async function chooseMembers(
  vsphere: VsphereSession,
  computeCluster: Ref,
  masters: OwnVm[],
): Promise<Ref[]> {
  const newest = masters.at(-1);
  if (!newest || masters.length < 2 || vsphere.cluster.spec.masterNum === 1) return [];
  const hosts = await listUsableHosts(vsphere, computeCluster, newest);
  const members = masters
    .filter(({ host }) => hosts.some(({ id }) => id === host?.id))
    .slice(-hosts.length);
  return members.length < 2 ? [] : members.map((master) => master.ref);
}

function ruleSpecFor(name: string, rule: Rule | undefined, members: Ref[]): Struct | undefined {
  if (members.length === 0) {
    return rule && { operation: 'remove', removeKey: { $type: 'xsd:int', $text: rule.key } };
  }
  const idsOf = (vms: Ref[]): string => String(vms.map(({ id }) => id).toSorted());
  if (rule && idsOf(rule.vm) === idsOf(members)) return undefined;
  // An administrator may have turned the rule off in order to empty a host.
  const enabled = rule?.enabled ?? true;
  return {
    operation: rule ? 'edit' : 'add',
    info: { $type: RULE_TYPE, key: rule?.key, enabled, name, vm: members },
  };
}
