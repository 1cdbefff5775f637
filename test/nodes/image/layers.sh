#!/usr/bin/env bash
# layers.sh FOLDER PACKAGES LAYER=PROGRAM...
# Writes the layers base.tar, iptables.tar and one for each program into FOLDER.
set -euo pipefail
folder=$1 packages=$2
shift 2
libraries=usr/lib/x86_64-linux-gnu
umask 022

begin() { mkdir "$folder/$1" && cd "$folder/$1"; }
finish() { tar -cf "$PWD.tar" . && rm -r "$PWD"; }

begin base
install -D "$packages/usr/bin/busybox" bin/busybox
for applet in $(bin/busybox --list); do [ -e "bin/$applet" ] || ln -s busybox "bin/$applet"; done
install -d -m 1777 tmp
# Kubernetes' programs need no library, but name the loader.
install -D /lib64/ld-linux-x86-64.so.2 lib64/ld-linux-x86-64.so.2
printf '#!/bin/sh\ntrap exit TERM\nsleep inf & wait\n' >bin/pause
chmod +x bin/pause
finish

begin iptables
mkdir -p usr/sbin $libraries
cp -a "$packages"/usr/sbin/{iptables*,ip6tables*,xtables-nft-multi,conntrack} usr/sbin/
cp -a "$packages/$libraries/xtables" $libraries/
LD_LIBRARY_PATH=$packages/$libraries ldd usr/sbin/{xtables-nft-multi,conntrack} $libraries/xtables/* |
  sed -n 's|.* => \(/.*\) (0x.*|\1|p' | sort -u | xargs -d '\n' cp -t $libraries
finish

for layer in "$@"; do
  begin "${layer%%=*}"
  install -D -t usr/local/bin "${layer#*=}"
  finish
done
