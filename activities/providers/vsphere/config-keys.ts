/** Keys of a VM's advanced settings. Unlike guestinfo, the guest cannot write them. */
export const CONFIG_KEYS = {
  machine: 'slipway.machine',
  role: 'slipway.role',
  /** The account's zone in which the VM was made. Empty if it has none. */
  zone: 'slipway.zone',
  /** vCenter does not remember what a VM was cloned from. */
  template: 'slipway.template',
  /** The keys of the disks that came from the template, and may be destroyed with the VM. */
  disks: 'slipway.disks',
  /** Set from the first power-on until the boot data is sent. */
  awaitsBootData: 'slipway.awaits-boot-data',
  /** The VM's static address. Empty on DHCP. */
  address: 'slipway.address',
  /** What goes with that address, as JSON, since the pool may be edited before the VM starts. */
  subnet: 'slipway.subnet',
  /** The virtual address of the VM's cluster. */
  apiAddress: 'slipway.api-address',
} as const;
