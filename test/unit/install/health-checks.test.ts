// The checks as shipped, in the languages of Argo CD and Flux, on objects that Slipway really stored.
import { readFileSync } from 'node:fs';
import { run } from '@bufbuild/cel';
import { expect, test } from 'vitest';
import { LuaFactory } from 'wasmoon';
import { kindsWithLifecycle, lifecycles } from '../../../activities/lifecycle-registry.ts';
import { groupOf } from '../../../src/kube/refs.ts';
import { parseDocuments } from '../../../src/kube/yaml.ts';
import { lastReportOf } from '../../../src/runtime/status.ts';
import { projectPath } from '../../support/programs.ts';
import { storedObjects } from '../../support/stored-objects.ts';

const shipped = (file) =>
  parseDocuments(readFileSync(projectPath(`deploy/gitops/${file}`), 'utf8'), file)[0];
const { data: scripts } = shipped('argocd-health.yaml');
const { healthCheckExprs } = shipped('flux-health.yaml').spec;

const stateOf = (object) => lastReportOf(lifecycles[object.kind], object)?.state;
const stored = storedObjects().filter(
  ({ metadata, status }) => status?.workflowId && status.observedGeneration === metadata.generation,
);
const edited = (object) => ({
  ...object,
  metadata: { ...object.metadata, generation: object.metadata.generation + 1 },
});

const factory = new LuaFactory();

async function inArgo(object) {
  const lua = await factory.createEngine({ enableProxy: false });
  // In a Lua table, nil is the absence of a field.
  lua.global.set('obj', JSON.parse(JSON.stringify(object, (_key, value) => value ?? undefined)));
  const script = scripts[`resource.customizations.health.${groupOf(object)}_${object.kind}`];
  const { status } = await lua.doString(script).finally(() => lua.global.close());
  return status;
}

/** Flux tries the three in this order. */
function inFlux(object) {
  const check = healthCheckExprs.find(({ kind }) => kind === object.kind);
  const holds = (name) => {
    const result = run(check[name], object);
    expect(result, check[name]).toBeTypeOf('boolean');
    return result;
  };
  return ['inProgress', 'failed', 'current'].find(holds) ?? 'inProgress';
}

const EXPECTED = {
  Ready: ['Healthy', 'current'],
  Stalled: ['Degraded', 'failed'],
  NotReady: ['Degraded', 'inProgress'],
  Paused: ['Suspended', 'inProgress'],
  Progressing: ['Progressing', 'inProgress'],
  Deleting: ['Progressing', 'inProgress'],
};

test.each(kindsWithLifecycle.filter(({ kind }) => kind !== 'Infrastructure'))(
  'Argo CD and Flux read a $kind as Slipway does, and wait after an edit',
  async ({ kind }) => {
    const objects = stored.filter((object) => object.kind === kind);
    expect(objects).not.toEqual([]);
    for (const object of objects) {
      expect([await inArgo(object), inFlux(object)], object.status.message).toEqual(
        EXPECTED[stateOf(object)],
      );
      expect([await inArgo(edited(object)), inFlux(edited(object))]).toEqual(EXPECTED.Progressing);
    }
    expect(await inArgo({ ...objects[0], status: {} })).toBe('Progressing');
  },
);
