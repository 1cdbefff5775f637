#!/usr/bin/env bash
# Process 1 of a node's new namespaces: assembles its file system and hands over to its init.
set -euo pipefail
hostname=$1 image=$2 state=$3 logs=$4
here=$(dirname "$0")

# Standard input ends when eth0 has been plugged in.
cat >/dev/null
exec </dev/null
echo "$hostname" >/proc/sys/kernel/hostname

mount --mkdir -t tmpfs -o size=6g,mode=755 disk "$state/root"
cd "$state/root"
mkdir -p etc/kubernetes/manifests root run tmp var/lib/{cloud/seed/nocloud,containerd} .usr/{changes,work}
ln -s usr/bin usr/sbin usr/lib usr/lib64 .
ln -s ../run var/run

# Only those packages were unpacked that the host lacks.
mount --mkdir -t overlay -o "lowerdir=$image/packages/usr:/usr,upperdir=.usr/changes,workdir=.usr/work" usr usr
mount --mkdir --bind -o ro "$image/kubernetes" opt/kubernetes
mount --mkdir --bind "$logs" var/log

cp -r "$here/machine/." .
cp -r "$image/packages/etc/cloud/cloud.cfg.d" etc/cloud/
cp -a /etc/alternatives etc/
cp /etc/os-release "$state/hosts" etc/
cp "$state/user-data" "$state/meta-data" var/lib/cloud/seed/nocloud/
echo 'root:x:0:0::/root:/bin/bash' >etc/passwd
echo 'root:*:1::::::' >etc/shadow
printf 'root:x:0:\nadm:x:4:\n' >etc/group
echo "nameserver $GATEWAY" >etc/resolv.conf
tr -d - </proc/sys/kernel/random/uuid >etc/machine-id

# containerd gets databases of its own, and shares the images' files with the other nodes.
store=$image/containers/store
(
  cd "$store"
  cp --parents -t "$OLDPWD/var/lib/containerd" ./*/*.db
  cp --parents --attributes-only -t "$OLDPWD/var/lib/containerd" ./*.content/blobs/*/*
)
# Each is mounted by itself, so that a node can add images of its own.
for shared in "$store"/*.content/blobs/*/* "$store"/*.overlayfs/snapshots/*; do
  mount --mkdir --bind -o ro "$shared" "var/lib/containerd/${shared#"$store/"}"
done
sed -i "s|PAUSE_IMAGE|$(cat "$image/containers/pause-image")|" etc/containerd/config.toml

mount --mkdir -t tmpfs -o mode=755 dev dev
cp -a /dev/{null,zero,full,random,urandom,tty} dev/
mkdir dev/pts dev/shm
ln -s /proc/self/fd dev/fd
ln -s fd/0 dev/stdin
# The kubelet insists on opening the kernel's log, which is the host's.
ln -s null dev/kmsg

mount --mkdir -t proc proc proc
mount --mkdir -t sysfs -o ro sysfs sys
mount -t tmpfs cgroups sys/fs/cgroup
for controllers in $(cut -d: -f2 /proc/self/cgroup); do
  options=${controllers/#name=/none,name=}
  mount --mkdir -t cgroup -o "$options" cgroup "sys/fs/cgroup/${controllers#name=}"
done

# Only the network's sysctls are the node's own. The kubelet sets some of the others unless they
# already have the values that it wants, so it is shown files that do.
mount --bind proc/sys proc/sys
mount --bind proc/sys/net proc/sys/net
mount -o remount,bind,ro proc/sys
pretend() {
  echo "$2" >"run/${1//\//.}"
  mount --bind "run/${1//\//.}" "proc/$1"
}
pretend sys/vm/overcommit_memory 1
pretend sys/vm/panic_on_oom 0
pretend sys/kernel/panic 10
pretend sys/kernel/panic_on_oops 1
pretend sys/kernel/keys/root_maxkeys 1000000
pretend sys/kernel/keys/root_maxbytes 25000000
pretend swaps 'Filename Type Size Used Priority'

mkdir .host
pivot_root . .host
cd /
umount --lazy /.host
mount --make-rshared /
exec bash /opt/bin/init
