import { digest } from '../../../../src/common/digest.ts';
import { Vcenter, type VcenterAccess } from './client.ts';

/** The logins of one worker. Steps share them, because vCenter limits the sessions of all its users together. */
export class VcenterLogins {
  readonly #clients = new Map<string, Vcenter>();

  clientFor(access: VcenterAccess): Vcenter {
    const key = digest(access);
    const client = this.#clients.get(key) ?? new Vcenter(access);
    this.#clients.set(key, client);
    return client;
  }

  async close(): Promise<void> {
    await Promise.all([...this.#clients.values()].map((client) => client.logout()));
  }
}
