/** A running machine on some simulated platform. */
export interface SimulatedMachine {
  id: string;
  providerID: string;
  address?: string;
  /** The name of its image. The version in it is its kubelet's, and with `broken` in it, it never finishes joining. */
  image(): Promise<string>;
  /** What cloud-init is handed, where that is only a stub that fetches the boot data. */
  userData?(): Promise<string>;
  /** Its cloud-config, or undefined while it is still waiting for one. */
  bootData(): Promise<string | undefined>;
  /** Whether traffic to this `host:port` would reach it. */
  isBehind(endpoint: string): Promise<boolean>;
}

export const versionIn = (image: string): string | undefined => /v1\.\d+\.\d+/.exec(image)?.[0];
