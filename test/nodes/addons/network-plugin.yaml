# The node at x.x.x.N gets the Nth /24 of the pod range, so all routes are known without the API.
apiVersion: apps/v1
kind: DaemonSet
metadata: { name: network-plugin, namespace: kube-system }
spec:
  selector: { matchLabels: { app: network-plugin } }
  template:
    metadata: { labels: { app: network-plugin } }
    spec:
      hostNetwork: true
      tolerations: [{ operator: Exists }]
      volumes: [{ name: cni, hostPath: { path: /etc/cni/net.d, type: DirectoryOrCreate } }]
      containers:
        - name: agent
          image: example.invalid/busybox:1
          securityContext: { capabilities: { add: [NET_ADMIN] } }
          volumeMounts: [{ name: cni, mountPath: /cni }]
          env:
            - { name: POD_CIDR, value: '${slipway.podCIDR}' }
            - { name: NODE_IP, valueFrom: { fieldRef: { fieldPath: status.hostIP } } }
          command:
            - sh
            - -ec
            - |
              pods=${POD_CIDR%.*.*} nodes=${NODE_IP%.*} own=${NODE_IP##*.}
              for node in `seq 2 254`; do
                [ $node = $own ] || ip route replace $pods.$node.0/24 via $nodes.$node
              done
              cat >/cni/pods.new <<END
              {"cniVersion": "0.4.0", "name": "pods", "plugins": [{
                "type": "bridge", "isDefaultGateway": true, "hairpinMode": true,
                "ipam": {"type": "host-local", "subnet": "$pods.$own.0/24"}
              }]}
              END
              mv /cni/pods.new /cni/pods.conflist
              exec pause
