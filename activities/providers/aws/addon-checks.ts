// The mistakes in an account's add-ons with which no node on AWS would ever run a Pod.
import type { CloudAccount } from '../../../src/api/cloud-account.ts';
import { customizesMachines } from '../../../src/clusters/addons/pod-network.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { asRecord, asText, recordsIn, type JsonObject } from '../../../src/common/json.ts';
import { podTemplateOf } from '../../../src/delivery/content/workload.ts';
import type { Manifest } from '../../../src/kube/objects.ts';

interface Workload {
  name: string;
  isOnHostNetwork: boolean;
  containers: JsonObject[];
}

const CREDENTIAL_VARIABLES = ['AWS_ACCESS_KEY_ID', 'AWS_CONTAINER_CREDENTIALS_FULL_URI'];

export function checkAddons(objects: readonly Manifest[], account: CloudAccount): void {
  const { metadata, spec } = account;
  const invalid = (problem: string): Stalled =>
    new Stalled('InvalidAddon', `in the add-ons of CloudAccount ${metadata.name}, ${problem}`);
  const workloads = objects.map(workloadOf).filter(({ containers }) => containers.length > 0);
  const controllers = workloads.filter(isCloudController);
  const cutOff = spec.externalCloudProvider && controllers.find(lacksCredentials);
  if (cutOff) {
    throw invalid(
      `${cutOff.name} cannot get the instance's credentials, because it is not on the host's network; set hostNetworking: true in its chart's values`,
    );
  }

  if (customizesMachines(account)) return;
  // Until a node has a network plugin, it starts only Pods that are on the host's network.
  if (!workloads.some((each) => each.isOnHostNetwork && !controllers.includes(each))) {
    throw invalid(
      'nothing installs a network plugin, so no node would become Ready; an administrator must add one to spec.addons',
    );
  }
  if (spec.externalCloudProvider && !workloads.some(mayProvideCloudController)) {
    throw invalid(
      'nothing installs a cloud controller, so every node would stay tainted; an administrator must add one to spec.addons, or unset spec.externalCloudProvider',
    );
  }
}

function workloadOf(object: Manifest): Workload {
  const pod = asRecord(podTemplateOf(object).spec);
  return {
    name: `${object.kind} ${object.metadata.name}`,
    isOnHostNetwork: pod.hostNetwork === true,
    containers: recordsIn(pod.containers),
  };
}

const commandLineOf = ({ command, args }: JsonObject): string[] =>
  [command, args].flat().map(asText);

const namesOf = ({ name, containers }: Workload): string[] => [
  name,
  ...containers.map(({ image }) => asText(image)),
];

/** The command line does not tell, because other programs take `--cloud-provider=aws` too, such as the cluster autoscaler. */
const isCloudController = (workload: Workload): boolean =>
  namesOf(workload).some((name) => name.includes('cloud-controller'));

/** Also true of a cloud controller under another name, and of a Job that installs one. */
const mayProvideCloudController = (workload: Workload): boolean =>
  [...namesOf(workload), ...workload.containers.flatMap(commandLineOf)].some((text) =>
    /cloud-(controller|provider)/.test(text),
  );

/** The metadata service answers only one hop away. A container with variables or mounts may have credentials of its own. */
const lacksCredentials = ({ isOnHostNetwork, containers }: Workload): boolean =>
  !isOnHostNetwork &&
  containers.some(
    (container) =>
      commandLineOf(container).includes('--cloud-provider=aws') &&
      recordsIn(container.envFrom).length + recordsIn(container.volumeMounts).length === 0 &&
      !recordsIn(container.env).some(({ name }) => CREDENTIAL_VARIABLES.includes(asText(name))),
  );
