// The provider's side of a Renew. It signs nothing: it asks the identity's own workflow to.
import { annotationOf, peeringMarks } from '../../src/api/liqo-names.ts';
import type { Renew } from '../../src/api/liqo.ts';
import { Stalled, Superseded } from '../../src/common/failures.ts';
import { secrets } from '../../src/kube/builtin.ts';
import { judgeRequest } from '../../src/peering/credentials/csr.ts';
import { loginOf } from '../../src/peering/credentials/logins.ts';
import { bytesOf } from '../../src/peering/credentials/proof.ts';
import {
  renewableFor,
  renewLifecycle,
  type Renewable,
} from '../../src/peering/lifecycles/renew.ts';
import type { Precondition } from '../../temporal/contract.ts';
import type { MemberDependencies } from '../members/dependencies.ts';
import { enter, type Step } from './step.ts';

export const renewActivities = (dependencies: MemberDependencies) => ({
  /** False while the certificate that it asks for is still to come. */
  async answerRenew(precondition: Precondition): Promise<boolean> {
    const step = await enter(dependencies, renewLifecycle, precondition);
    const found = await renewableFor(step.object, step.site, step.member);
    if ('reason' in found) throw new Superseded();
    const { csr } = step.object.spec ?? {};
    const fault = csr && (await faultOf(csr, found, step.site.id));
    if (fault) {
      await step.setStatus(({ status }) => ({ ...status, authParams: undefined }));
      throw new Stalled(
        'InvalidCSR',
        `spec.csr ${fault}; make it with the identity's own subject and key`,
      );
    }
    const { authParams } = found;
    if ((csr && !(await isServed(step, found))) || !authParams) return false;
    await step.setStatus(({ status }) => ({ ...status, authParams }));
    return true;
  },
});

async function faultOf(
  csr: string,
  { holder, fingerprint }: Renewable,
  provider: string,
): Promise<string | undefined> {
  const faultAs = async (consumer: string): Promise<string | undefined> =>
    (await judgeRequest(bytesOf(csr), loginOf({ ...holder, consumer }), fingerprint)).fault;
  const fault = await faultAs(holder.consumer);
  // Before 1.1, Liqo names the provider in a control plane's request.
  return fault && !holder.slice && !(await faultAs(provider)) ? undefined : fault;
}

/** Each Renew brings one new certificate, however often it is looked at. */
async function isServed(
  { member, object: { metadata } }: Step<Renew>,
  { issued }: Renewable,
): Promise<boolean> {
  const turn = `${metadata.creationTimestamp}/${metadata.uid}`;
  const hasReached = (mark: string): boolean => (annotationOf(issued, mark) ?? '') >= turn;
  if (!hasReached(peeringMarks.renewalAsked)) {
    const { resourceVersion } = issued.metadata;
    await member.patch(secrets, issued.metadata, {
      metadata: { resourceVersion, annotations: { [peeringMarks.renewalAsked]: turn } },
    });
  }
  return hasReached(peeringMarks.renewalServed);
}
