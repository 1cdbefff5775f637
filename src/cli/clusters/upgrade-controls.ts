import * as controls from '../controls/controls.ts';
import { platforms } from '../../../activities/providers/index.ts';
import { fleetUpgrades } from '../../api/fleet-upgrade.ts';
import { annotations } from '../../api/names.ts';
import { skipsOf } from '../../clusters/fleet-upgrades/controls.ts';
import { fetchSelectedClusters } from '../../clusters/fleet-upgrades/selection.ts';
import { retryOnConflict } from '../../kube/errors.ts';
import { chooseSkips } from '../controls/skips.ts';
import { openHub, type HubOptions } from '../hub/connection.ts';
import { describeTarget, fetchTarget, parseTarget, targetError } from '../hub/targets.ts';
import { print } from '../terminal/output.ts';

/** The `upgrade` commands accept the bare name of a FleetUpgrade, as well as KIND/NAME. */
export const withDefaultKind = (text: string): string =>
  text.includes('/') ? text : `fleetupgrade/${text}`;

export const pause = (text: string, options: HubOptions): Promise<void> =>
  controls.pause(withDefaultKind(text), options);

export const resume = (text: string, options: HubOptions): Promise<void> =>
  controls.resume(withDefaultKind(text), options);

export async function skip(
  text: string,
  options: HubOptions & { cluster?: string[] },
): Promise<void> {
  const { hub, namespace } = openHub(options);
  const target = parseTarget(withDefaultKind(text), [fleetUpgrades], namespace);
  const { cluster: named } = options;
  await retryOnConflict(async () => {
    const upgrade = await fetchTarget(hub, target);
    const { metadata, spec, status } = upgrade;
    const progress = status?.version === spec.version ? status : undefined;
    if (progress?.phase === 'Complete') {
      throw targetError(target, 'is complete, and has nothing to skip');
    }
    if (named) {
      const selected = (await fetchSelectedClusters(upgrade, hub, platforms)).map(
        ({ name }) => name,
      );
      const unknown = named.find((name) => !selected.includes(name));
      if (unknown) {
        throw targetError(
          target,
          `does not select ${unknown}; "slipway upgrade plan ${metadata.name}" lists its clusters`,
        );
      }
    }

    const { skips, description } = chooseSkips(target, progress ?? {}, named);
    const all = new Set([...skipsOf(upgrade), ...skips]);
    await hub.patch(fleetUpgrades, metadata, {
      metadata: {
        resourceVersion: metadata.resourceVersion,
        annotations: {
          [annotations.skip]: [...all].map((skipped) => `${spec.version}/${skipped}`).join(),
        },
      },
    });
    print(`${describeTarget(target)} continues without ${description}`);
  });
}
