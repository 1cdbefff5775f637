// Three real charts, unchanged. Each is installed from a Helm repository, upgraded from an OCI registry,
// broken from Git, rolled back and removed. Two have webhooks, which the sandbox's confinement never dials.
import { afterEach, expect, onTestFinished, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { SYSTEM_NAMESPACE } from '../../../src/api/names.ts';
import { crds } from '../../../src/kube/builtin.ts';
import { keyIn } from '../../../src/kube/objects.ts';
import { findPrograms } from '../../../src/toolchain/programs.js';
import { createDistribution, on, removeDeliveries } from '../../support/delivery/deliveries.ts';
import { to } from '../../support/delivery/distributions.ts';
import { run } from '../../support/programs.ts';
import { needsReferenceData, referencePath } from '../../support/reference-data.ts';
import { folder, members, unique } from '../../support/sandbox/sandbox.ts';
import {
  hasRegistry,
  startGitServer,
  startHelmRepository,
  startRegistry,
} from '../../support/sources/servers.ts';

const { 'member-1': canary, 'member-2': rest } = members;
const CANARY = { name: 'canary', clusters: on('member-1') };

const CHARTS = [
  {
    chart: 'podinfo',
    valuesFor: (tag) => ({ image: { tag }, redis: { enabled: tag !== 'one' } }),
  },
  {
    chart: 'ingress-nginx',
    // The sandbox has no load balancer.
    valuesFor: (tag) => ({
      controller: { image: { tag, digest: '' }, service: { type: 'NodePort' } },
    }),
  },
  {
    chart: 'cert-manager',
    valuesFor: (tag) => ({ image: { tag }, crds: { enabled: true } }),
  },
];

afterEach(removeDeliveries);

/** The output of the real `helm template`, read by another parser than Slipway's. */
async function helmTemplate(chart, namespace, values) {
  const { helm } = await findPrograms(['helm']);
  const { status, stdout, stderr } = await run(helm, [
    'template',
    chart,
    referencePath(`charts/${chart}`),
    '--no-hooks',
    '--include-crds',
    `--namespace=${namespace}`,
    `--kube-version=${await canary.version()}`,
    `--values=${folder.write(`state/${unique('values')}.json`, JSON.stringify(values))}`,
  ]);
  expect(status, stderr).toBe(0);
  return parseAllDocuments(stdout, { version: '1.1' })
    .map((document) => document.toJS())
    .filter(Boolean)
    .map((object) => ({ ...object, metadata: { namespace, ...object.metadata } }));
}

/** An object that names no manager is marked as Rocket's. */
const isMark = ([key, value]) =>
  key.startsWith('slipway.dev/') || (key === 'app.kubernetes.io/managed-by' && value === 'rocket');

function withoutMarks({ metadata: { name, labels, annotations }, status: _status, ...content }) {
  const foreign = (map = {}) => Object.entries(map).filter((entry) => !isMark(entry));
  return { ...content, name, labels: foreign(labels), annotations: foreign(annotations) };
}

/** To apply Helm's output in Slipway's name would add whatever is missing, and remove whatever Slipway has added. */
async function expectToHold(member, objects) {
  for (const object of objects) {
    const resource = await member.discover(object);
    const metadata = { ...object.metadata, namespace: keyIn(resource, object.metadata).namespace };
    const live = await member.get(resource, metadata);
    expect(live, `${object.kind} ${metadata.name}`).toBeDefined();
    const applied = await member.apply(resource, { ...object, metadata }, { dryRun: true });
    expect(withoutMarks(live)).toEqual(withoutMarks(applied));
  }
}

const namesOf = (objects) =>
  objects.map((each) => `${each.kind} ${(each.metadata ?? each).name}`).sort();

async function findPresent(member, objects) {
  const present = [];
  for (const object of objects) {
    const resource = await member.discover(object);
    if (await member.get(resource, keyIn(resource, object.metadata))) present.push(object);
  }
  return present;
}

test.for(CHARTS)('$chart', { timeout: 300_000 }, async ({ chart, valuesFor }, context) => {
  needsReferenceData(context);
  context.skip(!(await hasRegistry()));
  await using charts = await startHelmRepository();
  await using registry = await startRegistry();
  await using git = await startGitServer();
  const path = referencePath(`charts/${chart}`);
  await charts.publish(path);
  await registry.pushChart(path);
  await git.commit('charts', {}, { [chart]: path });

  const targetNamespace = unique(chart);
  const helmFor = (tag) => ({ releaseName: chart, values: valuesFor(tag) });
  const [first, second] = await Promise.all(
    ['one', 'two'].map((tag) => helmTemplate(chart, targetNamespace, valuesFor(tag))),
  );
  const definitions = first.filter(({ kind }) => kind === crds.kind);
  onTestFinished(async () => {
    for (const member of [canary, rest]) {
      for (const { metadata } of definitions) await member.delete(crds, { name: metadata.name });
    }
  });

  const release = await createDistribution(
    {
      source: { helm: { repo: charts.url, chart, ...helmFor('one') } },
      targetNamespace,
      targets: to('member-1', 'member-2'),
      rollout: { stages: [CANARY] },
    },
    { namespace: SYSTEM_NAMESPACE },
  );
  const installed = await release.until({ phase: 'Ready' });
  for (const member of [canary, rest]) await expectToHold(member, first);
  expect(namesOf(installed.status.inventory.objects)).toEqual(namesOf(first));

  await release.edit({
    source: { helm: { repo: `${registry.ociURL}/charts`, ...helmFor('two') } },
    rollout: { stages: [CANARY, { name: 'fleet', requireApproval: true }] },
  });
  await release.until({ rollout: { revision: 2, stage: 'fleet', step: 'AwaitingApproval' } });
  await expectToHold(canary, second);
  await expectToHold(rest, first);
  await release.run('approve');
  const upgraded = await release.until({ phase: 'Ready', rollout: { stableRevision: 2 } });
  await expectToHold(rest, second);
  expect(namesOf(upgraded.status.inventory.objects)).toEqual(namesOf(second));

  await Promise.all([charts.stop(), registry.stop()]);
  await release.edit({
    source: {
      git: { url: git.urlOf('charts'), path: chart },
      helm: { repo: null, chart: null, ...helmFor('broken') },
    },
    rollout: { progressDeadlineSeconds: 5 },
  });
  await release.until({ reason: 'RolledBack', rollout: { revision: 3, phase: 'RolledBack' } });
  for (const member of [canary, rest]) await expectToHold(member, second);

  await git.stop();
  await release.remove();
  for (const member of [canary, rest]) {
    expect(namesOf(await findPresent(member, second))).toEqual(namesOf(definitions));
  }
});
