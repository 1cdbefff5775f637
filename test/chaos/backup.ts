// What Velero would do, less the status.
import { kinds } from '../../src/api/kinds.ts';
import { namespaces, secrets } from '../../src/kube/builtin.ts';
import { ignoring } from '../../src/kube/errors.ts';
import { controllersOf, untilServing } from '../../src/sandbox/control-plane.ts';
import { hub, processes } from '../support/sandbox.ts';
import { launchOf } from './faults.ts';

export async function backUp() {
  const backup = [];
  for (const kind of [namespaces, secrets, ...kinds]) {
    for (const { metadata, status: _, ...object } of await hub.list(kind)) {
      const { name, namespace, labels, annotations, finalizers } = metadata;
      backup.push([
        kind,
        { ...object, metadata: { name, namespace, labels, annotations, finalizers } },
      ]);
    }
  }
  return backup;
}

/** The same address and keys, and no object. */
export async function emptyHub() {
  const { args, ...launch } = launchOf('hub');
  for (const name of ['hub', controllersOf('hub')]) await processes.kill(name);
  await processes.start('hub', { ...launch, args: [...args, '--etcd-prefix=/restored'] });
  await untilServing(processes, 'hub', hub.endpoint);
  await processes.revive(controllersOf('hub'));
}

export async function restore(backup) {
  for (const [kind, object] of backup) await hub.create(kind, object).catch(ignoring(409));
}
