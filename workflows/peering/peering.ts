import type { Peer } from '../../src/api/peering-settings.ts';
import type { Report } from '../../src/api/status.ts';
import { countOf } from '../../src/common/text.ts';
import {
  decideAfterFailedCleanup,
  findCleanupFailure,
  isPeerAvailable,
  type CleanupFailure,
} from '../../src/peering/peerings/decisions.ts';
import type { PeeringInputs } from '../../src/peering/peerings/inputs.ts';
import { renewalWarningFor } from '../../src/peering/peerings/provider-abilities.ts';
import type { PeeringDetails } from '../../src/peering/peerings/status.ts';
import type { PeerRole } from '../../src/peering/peers/scope.ts';
import type { Precondition, Subject } from '../../temporal/contract.ts';
import {
  causeOf,
  hasExhaustedRetries,
  isStepFailure,
  toStalledReport,
} from '../runtime/failures.ts';
import { FINISHED, runLifecycle, type Finished, type Pass } from '../runtime/lifecycle.ts';
import { localActivity, memberActivity } from './activities.ts';

type PeeringReport = Report<PeeringDetails>;

/** A new binding takes a moment to reach the provider's authorizer. */
const CALL_ATTEMPTS = 5;
const CALL_RETRY_MS = 30_000;
const CLEANUP_ATTEMPTS = 2;
const HUB_ROUTE_NOTE =
  "The credential was tried by the hub's own route, which is not in the kubeconfig; set spec.proxyURL or spec.apiServer if the consumer needs such a route";

/** Liqo's tenant handshake between two members, from the nonce to a working credential and the slices. */
export const peering = (subject: Subject<'Peering'>): Promise<void> =>
  runLifecycle(subject, { converge: peer, finalize: unpeer });

async function peer({ precondition, inputs }: Pass<'Peering'>): Promise<PeeringReport> {
  const blocked = await checkClusters(inputs);
  if (blocked) return blocked;
  const provider = await prepareClusters(precondition, inputs);
  await memberActivity('Get a nonce from the provider').offerNonce(precondition);
  await memberActivity("Sign the nonce with the consumer's key").signOfferedNonce(precondition);

  const tenant = await memberActivity('Apply the Tenant, and wait for its certificate').applyTenant(
    precondition,
  );
  let details: PeeringDetails = { observedMembers: { tenant: tenant.fingerprint } };
  if (tenant.report.state !== 'Ready') return { ...tenant.report, details };

  const identity = await memberActivity(
    'Apply the Identity, and wait for its kubeconfig',
  ).applyIdentity(precondition);
  details = {
    kubeconfigSecret: identity.kubeconfigSecret,
    expiresAt: identity.expiresAt,
    observedMembers: { ...details.observedMembers, identity: identity.fingerprint },
  };
  const warning = identity.expiresAt && renewalWarningFor(inputs.provider.name, provider);
  if (identity.report.state !== 'Ready') return { ...withNote(identity.report, warning), details };

  const call = await callProvider(precondition);
  if ('state' in call) return { ...withNote(call, warning), details };

  const { report, fingerprint, slices } = await memberActivity(
    'Apply the slices, and wait until they can run Pods',
  ).applySlices(precondition);
  details = {
    ...details,
    slices,
    observedMembers: { ...details.observedMembers, slices: fingerprint },
  };
  if (report.state !== 'Ready') return { ...report, details };
  const peered = peeredReport(inputs, slices.length);
  return { ...withNote(withNote(peered, warning), call.usesHubRoute && HUB_ROUTE_NOTE), details };
}

const withNote = (report: Report, note: string | false | undefined): Report =>
  note ? { ...report, message: `${report.message}. ${note}` } : report;

/** A report on why the handshake cannot begin. Undefined if it can. */
async function checkClusters({
  consumer,
  provider,
  duplicateOf,
}: PeeringInputs): Promise<Report | undefined> {
  if (duplicateOf) {
    return {
      state: 'Stalled',
      reason: 'Duplicate',
      message: `Peering ${duplicateOf} already peers ${consumer.name} with ${provider.name}; add the slices to that Peering, and delete this one`,
    };
  }
  const unavailable = [consumer, provider].find((cluster) => !isPeerAvailable(cluster));
  if (!unavailable) return undefined;
  const { name } = unavailable;
  const message = await localActivity(`Find out why ${name} is unavailable`).explainUnavailable(
    name,
  );
  return { state: 'NotReady', reason: 'ClusterUnavailable', message };
}

/** Returns the provider. */
async function prepareClusters(
  precondition: Precondition<'Peering'>,
  inputs: PeeringInputs,
): Promise<Peer> {
  const [{ consumer, keyFingerprint }, provider] = await Promise.all([
    memberActivity(`Prepare ${inputs.consumer.name} as the consumer`).prepareConsumer(precondition),
    memberActivity(`Prepare ${inputs.provider.name} as the provider`).prepareProvider(precondition),
  ]);
  await localActivity('Record the cluster IDs and the key').recordPeers(precondition, {
    consumer,
    provider,
    keyFingerprint,
  });
  return provider;
}

/** Returns a report if the call fails. */
async function callProvider(
  precondition: Precondition<'Peering'>,
): Promise<{ usesHubRoute: boolean } | Report> {
  try {
    return await memberActivity(
      'Call the provider with the new credential',
      CALL_ATTEMPTS,
    ).tryCredential(precondition);
  } catch (error) {
    if (!isStepFailure(error)) throw error;
    if (!hasExhaustedRetries(error)) return toStalledReport(error);
    return {
      state: 'NotReady',
      reason: 'CredentialNotWorking',
      message: causeOf(error),
      wakeAt: Date.now() + CALL_RETRY_MS,
    };
  }
}

function peeredReport({ consumer, provider }: PeeringInputs, sliceCount: number): Report {
  const slices = sliceCount > 0 ? `, and holds ${countOf(sliceCount, 'slice')}` : '';
  return {
    state: 'Ready',
    reason: 'Peered',
    message: `${consumer.name} has a working credential for ${provider.name}${slices}`,
  };
}

/** Each side is cleaned up whether or not the other side answers. */
async function unpeer(pass: Pass<'Peering'>): Promise<Report | Finished> {
  const consumer = await localActivity('Check whether the handshake began').readRecordedConsumer(
    pass.precondition,
  );
  if (!consumer) return FINISHED;
  // Liqo releases a slice only after it has deleted the copy, and for that it still needs its rights on the provider.
  const results =
    consumer.answeredBy === 'Liqo'
      ? [await cleanUp(pass, 'consumer'), await cleanUp(pass, 'provider')]
      : await Promise.all([cleanUp(pass, 'consumer'), cleanUp(pass, 'provider')]);
  const failures = results.flatMap(({ failure }) => failure ?? []);
  const notes = results.flatMap(({ leftBehind }) => leftBehind ?? []);
  if (failures.length > 0) {
    const decision = decideAfterFailedCleanup(failures, pass.inputs, Date.now());
    if (!('leftBehind' in decision)) return decision;
    notes.unshift(decision.leftBehind);
  }
  return notes.length > 0 ? { ...FINISHED, leftBehind: notes.join('. ') } : FINISHED;
}

async function cleanUp(
  { precondition, inputs }: Pass<'Peering'>,
  role: PeerRole,
): Promise<{ failure?: CleanupFailure; leftBehind?: string }> {
  const { name } = inputs[role];
  const failure = findCleanupFailure(inputs[role]);
  if (failure) return { failure };
  const step = memberActivity(`Remove the ${role}'s side from ${name}`, CLEANUP_ATTEMPTS);
  try {
    if (role === 'provider') return { leftBehind: await step.cleanUpProvider(precondition) };
    await step.cleanUpConsumer(precondition);
    return {};
  } catch (error) {
    if (!isStepFailure(error)) throw error;
    return { failure: { cause: 'StepFailed', message: `${name}: ${causeOf(error)}` } };
  }
}
