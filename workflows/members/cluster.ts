import type { Peer } from '../../src/api/peering-settings.ts';
import type { Report } from '../../src/api/status.ts';
import type { ProbeProblems } from '../../src/members/cluster/inputs.ts';
import {
  MEMBER_READY,
  rejectedMemberReport,
  unreadyMemberReport,
} from '../../src/members/cluster/reports.ts';
import type { MemberDetails } from '../../src/members/cluster/status.ts';
import { type Precondition, type Subject } from '../../temporal/contract.ts';
import {
  FINISHED,
  runLifecycle,
  START_OVER,
  type Finished,
  type Pass,
  type StartOver,
} from '../runtime/lifecycle.ts';
import { localActivity } from './activities.ts';

type MemberPass = Pass<'Cluster'>;

/** Prepares a member that is open to peers. Peering builds on members, so the step is passed in. */
export type PrepareForPeering = (precondition: Precondition<'Cluster'>) => Promise<Peer>;

/** Looks after a member from its registration until it leaves the fleet. The monitor supplies its reachability. */
export function createClusterWorkflow(prepareForPeering: PrepareForPeering) {
  return (subject: Subject<'Cluster'>): Promise<void> =>
    runLifecycle(subject, {
      converge: (pass) => admit(pass, prepareForPeering),
      finalize: unregister,
      // A backup must not miss a rejection because the Cluster is paused.
      whilePaused: async (pass) =>
        pass.inputs.hasBackupAnnotations ? undefined : annotateForBackups(pass),
    });
}

async function admit(
  pass: MemberPass,
  prepareForPeering: PrepareForPeering,
): Promise<Report<MemberDetails> | StartOver> {
  const { precondition, inputs } = pass;
  if (!inputs.hasBackupAnnotations) return annotateForBackups(pass);
  if (inputs.state === 'Rejected') return rejectedMemberReport(precondition.name);

  await localActivity('Check the credentials').checkCredentials(precondition);
  const { identityConflict, probeError } = await readProbeProblems(pass);
  if (identityConflict) return { state: 'Stalled', ...identityConflict };
  if (inputs.missingLabels) {
    await localActivity('Label the Cluster with its platform').labelCluster(
      precondition,
      inputs.missingLabels,
    );
  }
  const unready = unreadyMemberReport(precondition.name, inputs, probeError);
  if (unready) return unready;
  if (!inputs.isOpenToPeers) return MEMBER_READY;
  return { ...MEMBER_READY, details: { peering: await prepareForPeering(precondition) } };
}

async function annotateForBackups({ precondition }: MemberPass): Promise<StartOver> {
  await localActivity(
    'Copy the approval and the identity into annotations, for backups',
  ).writeBackupAnnotations(precondition);
  return START_OVER;
}

async function readProbeProblems({ precondition, inputs }: MemberPass): Promise<ProbeProblems> {
  if (!inputs.probeProblemsDigest) return {};
  return localActivity('Read the result of the last probe').readProbeProblems(precondition);
}

/** Nothing is removed from the member, because leaving the fleet must not stop its workloads. */
async function unregister({ precondition }: MemberPass): Promise<Finished> {
  await localActivity("Remember the cluster's identity").rememberIdentity(precondition);
  await localActivity('Forget the credentials').forgetCredentials(precondition);
  return FINISHED;
}
