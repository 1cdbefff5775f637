// Manifests for tests of everyday edits, and one owner that writes to a real member with no workflow.
import { LRUCache } from 'lru-cache';
import { expect } from 'vitest';
import { applyOwned } from '../../../activities/delivery/objects/apply.ts';
import { checkApply, previewOwned } from '../../../activities/delivery/objects/dry-run.ts';
import { omitAt } from '../../../src/common/json.ts';
import { Rendering } from '../../../src/delivery/content/content.ts';
import { withoutBookkeeping } from '../../../src/delivery/health/fingerprint.ts';
import { namespaces } from '../../../src/kube/builtin.ts';
import { folder, kubectl, members, unique } from '../sandbox/sandbox.ts';

export const member = members['member-1'];

/** A workload with no replicas, so that no controller keeps changing it. */
export const workload = ({ kind = 'Deployment', metadata, spec, pod, container } = {}) => ({
  apiVersion: 'apps/v1',
  kind,
  metadata,
  spec: {
    replicas: 0,
    selector: { matchLabels: { app: 'web' } },
    ...spec,
    template: {
      metadata: { labels: { app: 'web', ...spec?.selector?.matchLabels } },
      spec: { ...pod, containers: [{ name: 'web', image: 'web:1', ...container }] },
    },
  },
});

export const service = (spec, metadata) => ({ apiVersion: 'v1', kind: 'Service', metadata, spec });

export const job = (image, spec, metadata) => ({
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata,
  spec: {
    ...spec,
    template: { spec: { restartPolicy: 'Never', containers: [{ name: 'work', image }] } },
  },
});

export const variables = (...names) => ({ env: names.map((name) => ({ name, value: 'on' })) });
export const containerOf = (live) => live.spec.template.spec.containers[0];

/** Every object is named `web`, in a namespace of its own. */
export async function newCopy() {
  const key = { namespace: unique('edits'), name: 'web' };
  await member.create(namespaces, { metadata: { name: key.namespace } });
  const owner = {
    id: `distribution/${key.namespace}/web`,
    namespace: key.namespace,
    adopts: true,
    specifiedMarksOf: () => undefined,
    changedAt: new Date().toISOString(),
    isUnknownStamp: () => false,
    lastWritten: new LRUCache({ max: 10 }),
  };
  let resource;
  const named = (object) => ({ ...object, metadata: { ...key, ...object.metadata } });
  const render = (object, paths) =>
    new Rendering({ resource: object, ignoreFields: paths && [{ paths }] }, key).base[0][0];
  const pathOf = ({ apiVersion, plural }) =>
    `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}/namespaces/${key.namespace}/${plural}`;

  const copy = {
    key,
    owner,
    sacrifices: [],
    read: () => member.get(resource, key),

    /** Applies the object, and checks that the preflight and the preview foretold the outcome. */
    async deliver(object, { ignoring, isRepair } = {}) {
      const manifest = render(object, ignoring);
      resource = await member.discover(manifest);
      const [checked, previewed] = await Promise.allSettled([
        checkApply(member, owner, manifest),
        previewOwned(member, owner, manifest, { isRepair }),
      ]);
      const onSacrifice = (sacrifice) => copy.sacrifices.push(sacrifice);
      const written = await applyOwned(member, owner, manifest, { isRepair, onSacrifice }).catch(
        (error) => {
          expect(checked.reason?.message).toBe(error.message);
          expect(previewed.reason?.message).toBe(error.message);
          throw error;
        },
      );
      expect(checked.reason ?? previewed.reason).toBeUndefined();
      const live = await copy.read();
      const { live: before, next, immutable } = previewed.value;
      if (before) expect(immutable !== undefined).toBe(before.metadata.uid !== live.metadata.uid);
      if (before && !immutable) expect(comparable(next)).toEqual(comparable(live));
      return { ...live, hasChanged: written.hasChanged };
    },

    /** Writes as another program would: it creates the object, or makes a server-side apply. */
    async writeAs(fieldManager, object, operation = 'Update') {
      resource = await member.discover(object);
      const body = named(object);
      return member.send(
        operation === 'Update'
          ? { method: 'POST', path: pathOf(resource), query: { fieldManager }, body }
          : {
              method: 'PATCH',
              path: `${pathOf(resource)}/web`,
              query: { fieldManager, force: 'true' },
              contentType: 'application/apply-patch+yaml',
              body,
            },
      );
    },

    /** A strategic merge patch, or a JSON patch if it is a list. */
    editAs: (fieldManager, body) =>
      member.send({
        method: 'PATCH',
        path: `${pathOf(resource)}/web`,
        query: { fieldManager },
        contentType: `application/${Array.isArray(body) ? 'json' : 'strategic-merge'}-patch+json`,
        body,
      }),

    async kubectl(args, object) {
      if (object) resource = await member.discover(object);
      const flags = [
        '--kubeconfig',
        folder.path('members/member-1.kubeconfig'),
        '-n',
        key.namespace,
      ];
      const { status, stderr } = await kubectl(
        [...flags, ...args.split(' ')],
        object && JSON.stringify(named(object)),
      );
      expect(status, stderr).toBe(0);
    },
  };
  return copy;
}

/** A dry run allocates no address, and a controller counts a Deployment's revisions at a time of its own. */
function comparable(live) {
  const object = omitAt(withoutBookkeeping(live), ['spec'], 'clusterIP', 'clusterIPs');
  delete object.metadata.annotations['deployment.kubernetes.io/revision'];
  return object;
}
