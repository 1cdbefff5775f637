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
import { gzipSync } from 'node:zlib';
import { toCloudConfig } from '../../../src/clusters/kubeadm/user-data.ts';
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

const UNSEAL_FILE = '/run/slipway/unseal.py';

/** The private key exists only in a temporary folder beside the script, and /run is in memory. */
const UNSEAL_SCRIPT = `import base64, gzip, hashlib, os, shutil, subprocess, tempfile, time, yaml

tools = ["vmware-rpctool"] if shutil.which("vmware-rpctool") else ["vmtoolsd", "--cmd"]

def output(*command, given=b""):
    return subprocess.check_output(command, input=given)

def read_guestinfo(name):
    answer = subprocess.run([*tools, "info-get " + name], capture_output=True)
    return answer.returncode == 0 and answer.stdout.strip()

with tempfile.TemporaryDirectory(dir=os.path.dirname(__file__)) as folder:
    own, peer = os.path.join(folder, "own"), os.path.join(folder, "peer")
    output("openssl", "genpkey", "-algorithm", "EC", "-pkeyopt", "ec_paramgen_curve:${CURVE}", "-out", own)
    public = output("openssl", "pkey", "-in", own, "-pubout", "-outform", "DER")
    output(*tools, "info-set ${GUESTINFO.publicKey} " + base64.b64encode(public).decode())

    while not (sealed := read_guestinfo("${GUESTINFO.bootData}")):
        time.sleep(2)

    sender, encrypted = map(base64.b64decode, sealed.split(b"."))
    with open(peer, "wb") as out:
        out.write(sender)
    shared = output("openssl", "pkeyutl", "-derive", "-inkey", own, "-peerkey", peer, "-peerform", "DER")

key = hashlib.sha256(shared).hexdigest()
packed = output("openssl", "enc", "-d", "-${CIPHER}", "-K", key, "-iv", "${COUNTER.toString('hex')}", given=encrypted)
config = yaml.safe_load(gzip.decompress(packed))
${APPLY_BOOT_DATA}`;

export const STUB_USER_DATA = toCloudConfig({
  write_files: [{ path: UNSEAL_FILE, permissions: '0600', content: UNSEAL_SCRIPT }],
  runcmd: [['python3', UNSEAL_FILE]],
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
