hostNetwork: true
podCIDR: ''
note: ''

# The events at which a Job runs. Each Job is named after its event.
hooks: [post-install, pre-upgrade]
hookCommand: exit 0
