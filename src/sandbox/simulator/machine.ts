/** A running machine on some simulated platform. */
export interface SimulatedMachine {
  id: string;
  providerID: string;
  address?: string;
  /** The name of its image. A version in the name is the kubelet's. If the name contains `broken`, the machine never finishes joining. */
  image(): Promise<string>;
  /** Its user data, on platforms where that is only a stub that fetches the boot data. */
  userData?(): Promise<string>;
  /** Its cloud-config, or undefined while it is still waiting for one. */
  bootData(): Promise<string | undefined>;
  /** Whether traffic to this `host:port` would reach it. */
  isBehind(endpoint: string): Promise<boolean>;
}

export const versionIn = (image: string): string | undefined => /v1\.\d+\.\d+/.exec(image)?.[0];
