// Decisions on a Distribution, an Application, a FleetUpgrade or a restore. A release approver may not
// read the first two, so the choice is made from the Approvals alone.
import type { Approval, ApprovalSpec } from '../../api/approval.ts';
import { fleetUpgrades } from '../../api/fleet-upgrade.ts';
import { provisionedClusters } from '../../api/provisioned-cluster.ts';
import type { KubeClient } from '../../kube/client.ts';
import { ignoring } from '../../kube/errors.ts';
import { isAbout, stateOfApproval } from '../../runtime/approvals/objects.ts';
import type { ManagedObject } from '../../runtime/lifecycle.ts';
import { fetchTarget, targetError, type Target } from '../hub/targets.ts';
import type { GivenDecision, PreparedDecision } from './decision.ts';
import { fetchUndecidedOf } from './undecided.ts';
import { checkGeneration } from './whole-objects.ts';

/** If several things wait, a command that names only their subject means the first of these. */
const TOPICS: ApprovalSpec['topic'][] = ['Stage', 'ProtectedClusters', 'GateEdit', 'Restore'];

/** `named` is the Approval that the user gave instead of its subject. */
export async function prepareStageDecision(
  hub: KubeClient,
  target: Target,
  given: GivenDecision,
  named?: Approval,
): Promise<PreparedDecision> {
  if (target.kind === fleetUpgrades && given.revision !== undefined) {
    throw targetError(target, 'has no revisions; use --generation instead of --revision');
  }
  const object: ManagedObject | undefined = await fetchTarget(hub, target).catch(ignoring(403));
  if (object && object.status?.observedGeneration !== object.metadata.generation) {
    throw targetError(
      target,
      'has been edited, and Slipway has not seen that yet; try again in a moment, and check that the worker is running',
    );
  }
  const undecided = (await fetchUndecidedOf(hub, target)).filter(
    (each) => !object || isAbout(each, target.kind.kind, object),
  );
  const approval = named ?? choose(target, undecided, given.stage);
  const { subject, revision, stage } = approval.spec;
  if (object) checkGeneration(target, object.metadata.generation, given.generation);
  else if ((given.generation ?? subject.generation) !== subject.generation) {
    throw targetError(
      target,
      `asked for this at generation ${subject.generation}, not ${given.generation}; read the change again with --dry-run`,
    );
  }
  if (given.revision !== undefined && given.revision !== revision) {
    const asked = revision === undefined ? 'asks for no revision' : `is at revision ${revision}`;
    throw targetError(target, `${asked}, not ${given.revision}; read it again before you decide`);
  }
  if (given.stage !== undefined && given.stage !== stage) {
    throw new Error(
      `Approval ${approval.metadata.name} is not about stage ${given.stage}; leave out --stage`,
    );
  }
  const others = undecided.filter(
    (each) => isWaiting(each) && each.metadata.name !== approval.metadata.name,
  );
  return {
    approval,
    remarks: others.map(
      ({ metadata, spec }) => `It also asks to ${spec.summary}: approval/${metadata.name}`,
    ),
  };
}

const isWaiting = (approval: Approval): boolean => stateOfApproval(approval) === 'Waiting';

function choose(target: Target, undecided: readonly Approval[], stage?: string): Approval {
  if (target.kind === provisionedClusters && undecided.length === 0) {
    throw targetError(
      target,
      'is not waiting for an approval; "slipway restore" asks for one, and a change is approved on its update claim',
    );
  }
  const stages = undecided.flatMap(({ spec }) => spec.stage ?? []).sort();
  const hint =
    stages.length > 0
      ? `give --stage ${stages.join(' or ')}`
      : '"slipway approvals --all" shows what was decided, and "slipway retry" asks again after a rejection';
  if (stage !== undefined) {
    const found = undecided.find(({ spec }) => spec.stage === stage);
    if (found) return found;
    throw targetError(target, `has no stage ${stage} that requires approval now; ${hint}`);
  }
  const byTopic = Map.groupBy(undecided.filter(isWaiting), ({ spec }) => spec.topic);
  const [first, ...more] = TOPICS.map((topic) => byTopic.get(topic)).find(Boolean) ?? [];
  if (!first) {
    const advice = stages.length > 0 ? `to decide on a stage in advance, ${hint}` : hint;
    throw targetError(target, `is not waiting for an approval; ${advice}`);
  }
  if (more.length === 0) return first;
  const names = [first, ...more].map(({ metadata }) => `approval/${metadata.name}`);
  throw targetError(target, `waits for several approvals; give ${names.join(' or ')}`);
}
