import type { Report } from '../src/domain/status.ts';
import { count } from '../src/domain/text.ts';
import type { PeeringDetails, Role } from '../src/lifecycles/peering.ts';
import type { Subject } from '../temporal/contract.ts';
import { causeOf, stalledBy } from './failures.ts';
import { FINISHED, runLifecycle, type Finished, type Pass } from './lifecycle.ts';
import { onMember, quickly } from './steps.ts';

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

async function shakeHands({ ticket, facts }: Pass<'Peering'>): Promise<Report<PeeringDetails>> {
  const { consumer, provider, rival } = facts;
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
    onMember(`Prepare ${consumer.name} as the consumer`).preparePeer(ticket, 'consumer'),
    onMember(`Prepare ${provider.name} as the provider`).preparePeer(ticket, 'provider'),
  ]);
  await quickly('Record their IDs and the key').recordPeers(ticket, consumerSide, providerSide);
  await onMember('Get a nonce from the provider').offerNonce(ticket);
  await onMember("Sign it with the consumer's key").signOfferedNonce(ticket);

  const tenant = await onMember('Apply the Tenant, and wait for its certificate').applyTenant(
    ticket,
  );
  let details: PeeringDetails = { observedMembers: { tenant: tenant.mark } };
  if (tenant.report.state !== 'Ready') return { ...tenant.report, details };

  const { report, mark, ...credential } = await onMember(
    'Apply the Identity, and wait for its kubeconfig',
  ).applyIdentity(ticket);
  details = { ...credential, observedMembers: { ...details.observedMembers, identity: mark } };
  if (report.state !== 'Ready') return { ...report, details };

  let caveat = '';
  try {
    const { borrowsRoute } = await onMember(
      'Call the provider with the new credential',
      CALL_ATTEMPTS,
    ).tryCredential(ticket);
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

  const slices = await onMember('Apply the slices, and wait for their grants').applySlices(ticket);
  details = {
    ...details,
    slices: slices.found,
    observedMembers: { ...details.observedMembers, slices: slices.mark },
  };
  if (slices.report.state !== 'Ready') return { ...slices.report, details };
  const granted =
    slices.found.length > 0 ? `, and holds ${count(slices.found.length, 'slice')}` : '';
  return {
    state: 'Ready',
    reason: 'Peered',
    message: `${consumer.name} has a working credential for ${provider.name}${granted}${caveat}`,
    details,
  };
}

/** Each side is cleaned whether or not the other answers. */
async function unpeer({ ticket, facts }: Pass<'Peering'>): Promise<Report | Finished> {
  const clean = async (role: Role): Promise<string[]> => {
    const { name, trouble, isRegistered } = facts[role];
    if (trouble) return [`${name} ${isRegistered ? 'cannot be reached' : 'is not registered'}`];
    const steps = onMember(`Remove the ${role}'s side from ${name}`, UNPEER_ATTEMPTS);
    return (role === 'consumer' ? steps.clearConsumer(ticket) : steps.clearProvider(ticket)).then(
      () => [],
      (error: unknown) => (stalledBy(error), [`${name}: ${causeOf(error)}`]),
    );
  };
  const { hasBegun, consumerGoesFirst } = await quickly('See how far the handshake came').extentOf(
    ticket,
  );
  if (!hasBegun) return FINISHED;
  const faults = consumerGoesFirst
    ? [...(await clean('consumer')), ...(await clean('provider'))]
    : (await Promise.all(ROLES.map(clean))).flat();
  if (faults.length === 0) return FINISHED;

  const { abandonAt = 0 } = facts;
  const isWorthWaiting = faults.length > ROLES.filter((role) => !facts[role].isRegistered).length;
  if (!isWorthWaiting || Date.now() >= abandonAt) {
    return {
      ...FINISHED,
      leftBehind: `Part of the peering stays where it could not be removed (${faults.join('; ')})`,
    };
  }
  const isOnlyOffline = faults.length === ROLES.filter((role) => facts[role].trouble).length;
  return {
    state: 'Deleting',
    reason: 'AwaitingCluster',
    message: `Waiting until ${new Date(abandonAt).toISOString()} to finish: ${faults.join('; ')}`,
    reviewAt: isOnlyOffline ? abandonAt : Math.min(abandonAt, Date.now() + UNPEER_AGAIN_MS),
  };
}
