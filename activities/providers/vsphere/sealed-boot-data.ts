// Anyone who may see a VM can read its guestinfo, and vCenter's events keep every value that it was
// reconfigured with. A master's boot data holds the cluster's keys. So user data is only a stub: it makes
// a key pair inside the guest, publishes the public key, and waits for boot data that is encrypted to it.
import {
  createCipheriv,
  createPublicKey,
  diffieHellman,
  generateKeyPairSync,
  hash,
  type KeyObject,
} from 'node:crypto';
import { basename } from 'node:path/posix';
import { gzipSync } from 'node:zlib';
import { toCloudConfig, type BootFile } from '../../../src/clusters/kubeadm/user-data.ts';
import { APPLY_BOOT_DATA } from '../boot-stub.ts';

export const GUESTINFO = {
  /** Written by the guest: its public key. */
  publicKey: 'guestinfo.slipway.public-key',
  /** Written by Slipway: a public key of its own, a dot, and the encrypted boot data in base64. */
  bootData: 'guestinfo.slipway.boot-data',
} as const;

export const CURVE = 'P-256';
export const CIPHER = 'aes-256-ctr';
/** Each key encrypts one message, so its counter can start at zero. */
export const COUNTER = Buffer.alloc(16);

export const UNSEAL_FILE = '/run/slipway/unseal.py';
const START_FILE = '/run/slipway/unseal.sh';

/** Long enough for a machine to outlast an outage of the hub. */
const PATIENCE_HOURS = 24;

/** RHEL 8 may have no `python3` on its PATH, but cloud-init's own interpreter always has PyYAML. */
const START_SCRIPT = `python=python3
if ! $python -c 'import yaml' 2> /dev/null; then
  python=$(sed -n '1s/^#! *//p' "$(command -v cloud-init)")
fi
exec $python "$(dirname "$0")/${basename(UNSEAL_FILE)}" "$@"
`;

/**
 * Its arguments are the paths that cloud-init has written, which it leaves alone. It must run on Python 3.6.
 * Like cloud-init it tries both of VMware's tools, because a hardened VM refuses `vmware-rpctool`.
 * The private key exists only in a temporary folder beside the script, and /run is in memory.
 */
const UNSEAL_SCRIPT = `import base64, gzip, hashlib, os, subprocess, sys, tempfile, time, yaml

deadline = time.monotonic() + ${PATIENCE_HOURS} * 3600

def output(*command, given=b""):
    return subprocess.check_output(command, input=given)

def ask_vmware(verb, name, *value):
    request = " ".join([verb, name, *value])
    while time.monotonic() < deadline:
        for tool in ["vmware-rpctool"], ["vmtoolsd", "--cmd"]:
            try:
                answer = subprocess.check_output([*tool, request], stderr=subprocess.DEVNULL, timeout=30).strip()
            except (OSError, subprocess.SubprocessError):
                continue
            if answer or verb == "info-set":
                return answer
        time.sleep(2)
    sys.exit(f"{verb} {name} did not succeed in ${PATIENCE_HOURS} hours, with vmware-rpctool or with vmtoolsd")

with tempfile.TemporaryDirectory(dir=os.path.dirname(__file__)) as folder:
    own, peer = os.path.join(folder, "own"), os.path.join(folder, "peer")
    output("openssl", "genpkey", "-algorithm", "EC", "-pkeyopt", "ec_paramgen_curve:${CURVE}", "-out", own)
    public = output("openssl", "pkey", "-in", own, "-pubout", "-outform", "DER")
    ask_vmware("info-set", "${GUESTINFO.publicKey}", base64.b64encode(public).decode())
    sealed = ask_vmware("info-get", "${GUESTINFO.bootData}")

    sender, encrypted = map(base64.b64decode, sealed.split(b"."))
    with open(peer, "wb") as out:
        out.write(sender)
    shared = output("openssl", "pkeyutl", "-derive", "-inkey", own, "-peerkey", peer, "-peerform", "DER")

key = hashlib.sha256(shared).hexdigest()
packed = output("openssl", "enc", "-d", "-${CIPHER}", "-K", key, "-iv", "${COUNTER.toString('hex')}", given=encrypted)
config = yaml.safe_load(gzip.decompress(packed))
written = [os.fsencode(path) for path in sys.argv[1:]]
config["write_files"] = [file for file in config["write_files"] if file["path"].encode() not in written]
${APPLY_BOOT_DATA}`;

/**
 * The account's files are not sealed. cloud-init writes them early in the boot, so that containerd and
 * other services start with them, whereas the stub runs at its end.
 */
export const stubUserData = (accountFiles: readonly BootFile[] = []): string =>
  toCloudConfig({
    write_files: [
      ...accountFiles,
      { path: UNSEAL_FILE, permissions: '0600', content: UNSEAL_SCRIPT },
      { path: START_FILE, permissions: '0600', content: START_SCRIPT },
    ],
    runcmd: [['sh', START_FILE, ...accountFiles.map(({ path }) => path)]],
  });

export const encodePublicKey = (key: KeyObject): string =>
  key.export({ type: 'spki', format: 'der' }).toString('base64');

/** The key that both sides arrive at, each from its private key and the other's encoded public key. */
export function sharedKeyOf(privateKey: KeyObject, peer: string): Buffer {
  const key = Buffer.from(peer, 'base64');
  const publicKey = createPublicKey({ key, type: 'spki', format: 'der' });
  return hash('sha256', diffieHellman({ privateKey, publicKey }), 'buffer');
}

/** This only hides the data. Whoever may write a VM's settings could give it any other user data anyway. */
export function seal(cloudConfig: string, guestKey: string): string {
  const { privateKey, publicKey } = generateKeyPairSync('ec', { namedCurve: CURVE });
  const cipher = createCipheriv(CIPHER, sharedKeyOf(privateKey, guestKey), COUNTER);
  const encrypted = Buffer.concat([cipher.update(gzipSync(cloudConfig)), cipher.final()]);
  return `${encodePublicKey(publicKey)}.${encrypted.toString('base64')}`;
}
