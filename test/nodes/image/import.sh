#!/usr/bin/env bash
# import.sh PACKAGES ARCHIVE STORE
# Has containerd unpack the images once for all nodes, which spares each of them the longest step of
# its boot. It must be process 1 of new namespaces, with which containerd then ends.
set -euo pipefail
PATH=$1/usr/bin:$PATH archive=$2 store=$3

mount -t tmpfs run /run
cat >/run/containerd.toml <<END
version = 2
disabled_plugins = ["io.containerd.grpc.v1.cri", "io.containerd.internal.v1.opt"]
END
containerd --config /run/containerd.toml --root "$store" --log-level error &
timeout 60 sh -c 'until [ -S /run/containerd/containerd.sock ]; do sleep 0.1; done'
ctr --namespace k8s.io images import "$archive"
kill $! && wait
