// vCenter shows a VM's settings, and keeps every change of them in an event, for any user who may see the VM.
import { randomBytes } from 'node:crypto';
import { beforeEach, expect, test } from 'vitest';
import { GUESTINFO } from '../../../activities/providers/vsphere/sealed-boot-data.ts';
import { toExtraConfig } from '../../../activities/providers/vsphere/vcenter/extra-config.ts';
import { fromBase64 } from '../../../src/kube/builtin.ts';
import { readCloudConfig } from '../../../src/sandbox/simulator/boot-data.ts';
import { guestKeyOf, unseal } from '../../../src/sandbox/simulator/platforms/vsphere-guest.ts';
import { newTeamForTest } from '../../support/clusters/teams.ts';
import { draftCluster, MASTER } from '../../support/providers/draft-cluster.ts';
import { needsVcenter, readVm, vcenter, vmsIn } from '../../support/providers/vsphere.ts';

beforeEach(needsVcenter);

test("a reader of vCenter cannot get a machine's keys from its settings or their changes, nor ask for them again", async () => {
  const file = { path: '/etc/containerd/config.toml', content: 'version = 2\n' };
  const team = await newTeamForTest({ machines: { files: [file] } }, 'vSphere');
  const draft = await draftCluster(team);
  await draft.prepare();
  await draft.launch(MASTER);
  const key = randomBytes(24).toString('hex');
  const bootData = `#cloud-config\nfinal_message: ${key}\n`;
  const send = () => draft.once((provider) => provider.sendBootData(MASTER, bootData));
  await send();

  const [{ ref }] = await vmsIn(team.vmFolder);
  const vm = await readVm(ref);
  const sealed = vm['config.extraConfig'][GUESTINFO.bootData];
  expect(unseal(vm['config.uuid'], sealed)).toBe(bootData);
  const userData = fromBase64(vm['config.extraConfig']['guestinfo.userdata']);
  expect(readCloudConfig(userData).files.get(file.path)).toBe(file.content);
  const written = team.gate.calls
    .flatMap(({ input: { spec } }) => spec?.extraConfig ?? spec?.config?.extraConfig ?? [])
    .map(({ value }) => value);
  expect(written).toContain(sealed);
  expect([...written, ...written.map(fromBase64)].join()).not.toContain(key);

  const extraConfig = toExtraConfig({ [GUESTINFO.publicKey]: guestKeyOf('an intruder') });
  await vcenter.run('ReconfigVM_Task', ref, { spec: { extraConfig } });
  await send();
  expect((await readVm(ref))['config.extraConfig'][GUESTINFO.bootData]).toBe(sealed);
  await draft.tearDown();
});
