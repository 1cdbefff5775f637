// What vCenter does with hosts and DRS rules, and govmomi's simulator does not.
import { z } from 'zod';
import { many, ref } from '../../../activities/providers/vsphere/vcenter/shapes.ts';
import { findInVcenter, soapFault, vcenter } from './vsphere.ts';

const rules = z.object({
  configurationEx: z.object({
    rule: many(z.object({ key: z.string(), name: z.string(), enabled: z.string(), vm: many(ref) })),
  }),
});

const computeCluster = () => findInVcenter('host/DC0_C0');

export const fetchRules = async () =>
  (await vcenter.read(await computeCluster(), rules)).configurationEx.rule;

export const editRule = async (info) =>
  vcenter.run('ReconfigureComputeResource_Task', await computeCluster(), {
    spec: {
      $type: 'ClusterConfigSpecEx',
      rulesSpec: { operation: 'edit', info: { $type: 'ClusterAntiAffinityRuleSpec', ...info } },
    },
    modify: true,
  });

/**
 * - A clone is made on the host that it asks for. The simulator puts it on its template's.
 * - DRS refuses to power on a VM whose rule has more VMs than there are working hosts.
 * - `hasDrs` and `inMaintenance` of the result may be changed.
 */
export async function imitateHosts(gate) {
  const { host: hosts } = await vcenter.read(await computeCluster(), z.object({ host: many(ref) }));
  const state = { hosts: hosts.map(({ id }) => id), hasDrs: true, inMaintenance: [] };

  gate.on('CloneVM_Task', async (forward, { folder, name, spec: { location } }) => {
    const answer = await forward();
    const vm = await vcenter.call('FindChild', 'searchIndex', { entity: folder, name }, ref);
    await vcenter.run('RelocateVM_Task', vm, { spec: { host: location.host ?? hosts[0] } });
    return answer;
  });

  gate.on('PowerOnVM_Task', async (forward, { _this: vm }) => {
    const rule = (await fetchRules()).find((each) => each.vm.some(({ id }) => id === vm.id));
    const working = hosts.length - state.inMaintenance.length;
    return rule?.vm.length > working ? soapFault('RuleViolation') : forward();
  });

  gate.on('RetrievePropertiesEx', async (forward) => {
    const answer = await forward();
    const withDrs = (await answer.text()).replaceAll(
      /(<drsConfig[^>]*><enabled>)true/g,
      `$1${state.hasDrs}`,
    );
    const text = state.inMaintenance.reduce(
      (xml, id) =>
        xml.replace(
          new RegExp(`(>${String(id)}</obj>.*?inMaintenanceMode</name><val[^>]*>)false`),
          '$1true',
        ),
      withDrs,
    );
    return new Response(text, { status: answer.status });
  });
  return state;
}
