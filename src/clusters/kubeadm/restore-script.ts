// The part of a first master's boot that fills etcd's data folder from a snapshot. `kubeadm init` then
// starts a control plane on that data.

/** The URL and the passphrase are secrets. They open this one snapshot, and the URL soon expires. */
export interface SnapshotSource {
  url: string;
  passphrase: string;
  /** Of the object as it is downloaded, in hexadecimal. */
  sha256: string;
  caBundle?: string;
  /** The revision at which etcd is to start, if its tools can raise that. */
  revision: number;
}

export const RESTORE_FOLDER = '/run/slipway/restore';

/** It never prints an error's own text, which might hold the URL. */
const DOWNLOAD = `import hashlib, json, ssl, sys, time, urllib.request
with open(sys.argv[1]) as file:
    source = json.load(file)
context = ssl.create_default_context(cadata=source.get("caBundle"))
for attempt in range(5):
    time.sleep(attempt * float(sys.argv[3]))
    checksum = hashlib.sha256()
    try:
        with urllib.request.urlopen(source["url"], timeout=60, context=context) as answer, open(sys.argv[2], "wb") as out:
            for piece in iter(lambda: answer.read(1 << 20), b""):
                checksum.update(piece)
                out.write(piece)
    except Exception as error:
        print("the snapshot could not be downloaded:", getattr(error, "reason", type(error).__name__), file=sys.stderr)
        continue
    if checksum.hexdigest() == source["sha256"]:
        sys.exit(0)
    print("the snapshot that was downloaded has the wrong checksum", file=sys.stderr)
sys.exit(1)
`;

/** Takes kubeadm's configuration file and the revision. The manifest that kubeadm would write names the image and the member. */
const RESTORE = `set -euo pipefail
config=$1 revision=$2 here=$(dirname "$0")
work=$(mktemp -d /var/lib/slipway-restore.XXXXXX)
trap 'rm -rf "$work" "$here"' EXIT

python3 "$here/download.py" "$here/source.json" "$work/snapshot.enc" 10
openssl enc -d -aes-256-ctr -pbkdf2 -pass "file:$here/passphrase" -in "$work/snapshot.enc" | gzip -d >"$work/snapshot.db"
rm "$work/snapshot.enc"

kubeadm init phase etcd local --config "$config"
mv /etc/kubernetes/manifests/etcd.yaml "$work"
setting() { sed -n "s/^ *- --$1=//p" "$work/etcd.yaml"; }
image=$(sed -n 's/^ *image: //p' "$work/etcd.yaml")
[ -n "$(ctr -n k8s.io images ls -q "name==$image")" ] || kubeadm config images pull --config "$config"
in_image() {
  ctr -n k8s.io run --rm --mount "type=bind,src=$work,dst=/work,options=rbind:rw" "$image" "slipway-restore-$RANDOM" "$@" </dev/null
}

# etcd 3.4 has no etcdutl, and from 3.6 on etcdctl cannot restore.
tool=etcdutl
in_image etcdutl version &>/dev/null || tool=etcdctl
bump=()
if [[ $(in_image $tool snapshot restore --help) == *--bump-revision* ]]; then
  stored=$(in_image $tool snapshot status /work/snapshot.db --write-out=json | python3 -c 'import json, sys; print(json.load(sys.stdin)["revision"])')
  bump=("--bump-revision=$((revision > stored ? revision - stored : 1))" --mark-compacted)
fi
in_image $tool snapshot restore /work/snapshot.db --data-dir=/work/data \\
  "--name=$(setting name)" \\
  "--initial-cluster=$(setting initial-cluster)" \\
  "--initial-advertise-peer-urls=$(setting initial-advertise-peer-urls)" \\
  "--initial-cluster-token=slipway-$revision" "\${bump[@]}"
install -d -m 0700 "$(setting data-dir)"
mv "$work/data/member" "$(setting data-dir)"
`;

export function restoreFiles({
  url,
  sha256,
  caBundle,
  passphrase,
}: SnapshotSource): { path: string; permissions: string; content: string }[] {
  const contents = {
    'source.json': `${JSON.stringify({ url, sha256, caBundle })}\n`,
    passphrase: `${passphrase}\n`,
    'download.py': DOWNLOAD,
    'restore.sh': RESTORE,
  };
  return Object.entries(contents).map(([name, content]) => ({
    path: `${RESTORE_FOLDER}/${name}`,
    permissions: '0600',
    content,
  }));
}

export const restoreCommand = ({ revision }: SnapshotSource, kubeadmFile: string): string =>
  `bash ${RESTORE_FOLDER}/restore.sh ${kubeadmFile} ${revision}`;
