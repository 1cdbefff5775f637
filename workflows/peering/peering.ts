import type { Report } from '../../src/api/status.ts';
import { countOf } from '../../src/common/text.ts';
import type { PeeringDetails, Role } from '../../src/peering/lifecycles/peering.ts';
import type { Subject } from '../../temporal/contract.ts';
import { causeOf, stalledBy } from '../runtime/failures.ts';
import { FINISHED, runLifecycle, type Finished, type Pass } from '../runtime/lifecycle.ts';
import { localActivity, memberActivity } from './activities.ts';

const ROLES = ['consumer', 'provider'] as const;
/** A new binding takes a moment to reach the provider's authorizer. */
const CALL_ATTEMPTS = 5;
const CALL_AGAIN_MS = 30_000;
const UNPEER_ATTEMPTS = 2;
const UNPEER_AGAIN_MS = 5000;
const BORROWED_ROUTE =
  ". It was tried by the hub's own route, which is not in the kubeconfig; set spec.proxyURL or spec.apiServer if the consumer needs one";

/** The tenant handshake between two members, from the nonce to a credential that has been tried. */
export const peering = (subject: Subject<'Peering'>): Promise<void> =>
  runLifecycle(subject, { converge: shakeHands, finalize: unpeer });

async function shakeHands({
  precondition,
  inputs,
}: Pass<'Peering'>): Promise<Report<PeeringDetails>> {
  const { consumer, provider, rival } = inputs;
  if (rival) {
    return {
      state: 'Stalled',
      reason: 'Duplicate',
      message: `Peering ${rival} already peers ${consumer.name} with ${provider.name}; add the slices to that one, and delete this one`,
    };
  }
  const troubled = [consumer, provider].find(({ trouble }) => trouble);
  if (troubled) {
    return {
      state: 'NotReady',
      reason: 'ClusterUnavailable',
      message: `Cluster ${troubled.name} ${troubled.trouble}`,
    };
  }

  const [consumerSide, providerSide] = await Promise.all([
    memberActivity(`Prepare ${consumer.name} as the consumer`).preparePeer(
      precondition,
      'consumer',
    ),
    memberActivity(`Prepare ${provider.name} as the provider`).preparePeer(
      precondition,
      'provider',
    ),
  ]);
  await localActivity('Record their IDs and the key').recordPeers(
    precondition,
    consumerSide,
    providerSide,
  );
  await memberActivity('Get a nonce from the provider').offerNonce(precondition);
  await memberActivity("Sign it with the consumer's key").signOfferedNonce(precondition);

  const tenant = await memberActivity('Apply the Tenant, and wait for its certificate').applyTenant(
    precondition,
  );
  let details: PeeringDetails = { observedMembers: { tenant: tenant.mark } };
  if (tenant.report.state !== 'Ready') return { ...tenant.report, details };

  const { report, mark, ...credential } = await memberActivity(
    'Apply the Identity, and wait for its kubeconfig',
  ).applyIdentity(precondition);
  details = { ...credential, observedMembers: { ...details.observedMembers, identity: mark } };
  if (report.state !== 'Ready') return { ...report, details };

  let caveat = '';
  try {
    const { borrowsRoute } = await memberActivity(
      'Call the provider with the new credential',
      CALL_ATTEMPTS,
    ).tryCredential(precondition);
    if (borrowsRoute) caveat = BORROWED_ROUTE;
  } catch (error) {
    const fault = stalledBy(error);
    if (fault.reason !== 'RetriesExhausted') return { ...fault, details };
    return {
      state: 'NotReady',
      reason: 'CredentialNotWorking',
      message: causeOf(error),
      details,
      reviewAt: Date.now() + CALL_AGAIN_MS,
    };
  }

  const slices = await memberActivity('Apply the slices, and wait for their grants').applySlices(
    precondition,
  );
  details = {
    ...details,
    slices: slices.found,
    observedMembers: { ...details.observedMembers, slices: slices.mark },
  };
  if (slices.report.state !== 'Ready') return { ...slices.report, details };
  const granted =
    slices.found.length > 0 ? `, and holds ${countOf(slices.found.length, 'slice')}` : '';
  return {
    state: 'Ready',
    reason: 'Peered',
    message: `${consumer.name} has a working credential for ${provider.name}${granted}${caveat}`,
    details,
  };
}

/** Each side is cleaned whether or not the other answers. */
async function unpeer({ precondition, inputs }: Pass<'Peering'>): Promise<Report | Finished> {
  const clean = async (role: Role): Promise<string[]> => {
    const { name, trouble, isRegistered } = inputs[role];
    if (trouble) return [`${name} ${isRegistered ? 'cannot be reached' : 'is not registered'}`];
    const steps = memberActivity(`Remove the ${role}'s side from ${name}`, UNPEER_ATTEMPTS);
    return (
      role === 'consumer' ? steps.clearConsumer(precondition) : steps.clearProvider(precondition)
    ).then(
      () => [],
      (error: unknown) => (stalledBy(error), [`${name}: ${causeOf(error)}`]),
    );
  };
  const { hasBegun, consumerGoesFirst } = await localActivity(
    'See how far the handshake came',
  ).extentOf(precondition);
  if (!hasBegun) return FINISHED;
  const faults = consumerGoesFirst
    ? [...(await clean('consumer')), ...(await clean('provider'))]
    : (await Promise.all(ROLES.map(clean))).flat();
  if (faults.length === 0) return FINISHED;

  const { abandonAt = 0 } = inputs;
  const isWorthWaiting = faults.length > ROLES.filter((role) => !inputs[role].isRegistered).length;
  if (!isWorthWaiting || Date.now() >= abandonAt) {
    return {
      ...FINISHED,
      leftBehind: `Part of the peering stays where it could not be removed (${faults.join('; ')})`,
    };
  }
  const isOnlyOffline = faults.length === ROLES.filter((role) => inputs[role].trouble).length;
  return {
    state: 'Deleting',
    reason: 'AwaitingCluster',
    message: `Waiting until ${new Date(abandonAt).toISOString()} to finish: ${faults.join('; ')}`,
    reviewAt: isOnlyOffline ? abandonAt : Math.min(abandonAt, Date.now() + UNPEER_AGAIN_MS),
  };
}
