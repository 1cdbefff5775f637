import { annotations } from '../../api/names.ts';
import { shellWord } from '../../common/text.ts';
import { toBase64 } from '../../kube/builtin.ts';
import { toYaml } from '../../kube/yaml.ts';
import {
  CLUSTER_KEY_NAMES,
  CLUSTER_KEYS,
  PKI_FOLDER,
  type ClusterPki,
} from '../../pki/cluster-pki.ts';
import { formatRecord, registrationOf } from '../pools/node-settings.ts';
import { kubeadmConfiguration, OWN_ADDRESS, type BootSpec } from './configuration.ts';
import { restoreCommand, restoreFiles } from './restore-script.ts';

export interface BootFile {
  path: string;
  permissions: string;
  content: string;
}

export interface CloudConfig {
  write_files: BootFile[];
  /** Each command is a list of arguments, which no shell reads. */
  runcmd: string[][];
}

const KUBEADM_FILE = '/run/slipway/kubeadm.yaml';
const SCRIPT_FILE = '/run/slipway/bootstrap.sh';
const KUBECTL = 'kubectl --kubeconfig /etc/kubernetes/kubelet.conf';

/** kubeadm reads this as "choose an address", so the file is valid before the address is filled in. */
const UNKNOWN_ADDRESS = '0.0.0.0 # filled in at boot';

export const toCloudConfig = (config: CloudConfig): string =>
  `#cloud-config\n${toYaml({ ...config, write_files: config.write_files.map(encodedUnlessPlain) })}`;

/** YAML parsers disagree on leading blanks, control characters and line breaks beyond ASCII. */
const encodedUnlessPlain = (file: BootFile): BootFile & { encoding?: 'b64' } =>
  /^[!-~][ -~]*\n[ -~\n]*$/.test(file.content)
    ? file
    : { ...file, encoding: 'b64', content: toBase64(file.content) };

/** The cloud-config that turns a machine into a node. For a master, it holds the cluster's keys. */
export function userData(boot: BootSpec): string {
  const { role, settings = {}, additions = {}, rootPasswordHash, snapshot } = boot;
  // The commands are one script, because cloud-init would carry on after a command that failed.
  const script = [
    'set -eo pipefail',
    // The password is set first, so that the console is open if anything below fails.
    ...(rootPasswordHash
      ? [`chpasswd --encrypted <<< ${shellWord(`root:${rootPasswordHash}`)}`]
      : []),
    ...(settings.preKubeadmCommands ?? []),
    ...(additions.virtualAddress ? fillInOwnAddress(additions.virtualAddress) : []),
    ...(snapshot ? [restoreCommand(snapshot, KUBEADM_FILE)] : []),
    role === 'init'
      ? `kubeadm init --config ${KUBEADM_FILE} --skip-token-print`
      : `kubeadm join --config ${KUBEADM_FILE}`,
    ...(settings.postKubeadmCommands ?? []),
    ...(additions.afterKubeadm ?? []),
    // A Node exists long before kubeadm has finished, so the hub waits for this annotation instead.
    `until ${KUBECTL} annotate --overwrite node ${shellWord(boot.nodeName)} ${nodeAnnotationsOf(boot).map(shellWord).join(' ')}; do sleep 5; done`,
  ];
  return toCloudConfig({
    write_files: [
      ...(role === 'worker' ? [] : pkiFiles(boot.cluster.pki)),
      ...(snapshot ? restoreFiles(snapshot) : []),
      ...(additions.files ?? []),
      ...(settings.files ?? []),
      { path: KUBEADM_FILE, permissions: '0600', content: kubeadmFile(boot) },
      { path: SCRIPT_FILE, permissions: '0700', content: `${script.join('\n')}\n` },
    ],
    runcmd: [['bash', SCRIPT_FILE]],
  });
}

/** The pool may change while the machine boots, so the machine itself says what it has registered with. */
const nodeAnnotationsOf = ({ pool }: BootSpec): string[] => [
  `${annotations.booted}=true`,
  ...(pool ? [`${annotations.poolSettings}=${formatRecord(registrationOf(pool))}`] : []),
];

const kubeadmFile = (boot: BootSpec): string =>
  toYaml(...kubeadmConfiguration(boot)).replaceAll(OWN_ADDRESS, UNKNOWN_ADDRESS);

/** Chooses as kubeadm does, the first address of the card with the default route, but passes over the virtual one. */
const fillInOwnAddress = (virtualAddress: string): string[] => [
  `own_card=$(ip -4 route show default | awk '{ for (i = 1; i < NF; i++) if ($i == "dev" && !found++) print $(i + 1) }')`,
  `own_address=$(ip -4 -o address show dev "\${own_card:?this machine has no default route}" scope global | awk -F '[ /]+' -v virtual=${shellWord(virtualAddress)} '$4 != virtual && !found++ { print $4 }')`,
  `sed -i "s/${UNKNOWN_ADDRESS}/\${own_address:?this machine has no address of its own}/" ${KUBEADM_FILE}`,
];

const pkiFiles = (pki: ClusterPki): BootFile[] =>
  CLUSTER_KEY_NAMES.flatMap((name) => [
    {
      path: `${PKI_FOLDER}/${CLUSTER_KEYS[name].cert}`,
      permissions: '0644',
      content: pki[name].cert,
    },
    {
      path: `${PKI_FOLDER}/${CLUSTER_KEYS[name].key}`,
      permissions: '0600',
      content: pki[name].key,
    },
  ]);
