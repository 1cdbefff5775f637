// For code that handles Distributions and Applications alike.
import type { DeliveryKind } from '../../../temporal/contract.ts';
import type { Cluster } from '../../api/cluster.ts';
import type { Lifecycle } from '../../runtime/lifecycle.ts';
import { isApplication, type Deliverable } from '../content/content.ts';
import type { DeliveryDetails } from '../status/summary.ts';
import { applicationInputs } from './application/inputs.ts';
import { applicationLifecycle } from './application/lifecycle.ts';
import { distributionInputs } from './distribution/inputs.ts';
import { distributionLifecycle } from './distribution/lifecycle.ts';
import type { DeliveryInputs } from './shared/inputs.ts';

type DeliveryLifecycle = Lifecycle<Deliverable, DeliveryInputs, DeliveryDetails>;

export const deliveryLifecycleOf = ({ kind }: { kind: DeliveryKind }): DeliveryLifecycle =>
  kind === 'Application' ? applicationLifecycle : distributionLifecycle;

/** The inputs that the object's lifecycle would read from a hub with these Clusters. */
export const inputsGivenFleet = (object: Deliverable, fleet: readonly Cluster[]): DeliveryInputs =>
  isApplication(object) ? applicationInputs(object, fleet) : distributionInputs(object, fleet);
