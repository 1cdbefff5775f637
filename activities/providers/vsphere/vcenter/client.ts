import { z } from 'zod';
import { measured } from '../../../../src/common/metrics.ts';
import { waitFor } from '../../../../src/common/wait.ts';
import { Connection, type VcenterAddress } from './connection.ts';
import { isFault, localizedFault, many, ref, VcenterFault } from './shapes.ts';
import { Ref, type Struct } from './soap.ts';

export interface VcenterAccess extends VcenterAddress {
  username: string;
  password: string;
}

const serviceContent = z.object({
  rootFolder: ref,
  propertyCollector: ref,
  searchIndex: ref,
  sessionManager: ref,
  viewManager: ref,
  about: z.object({ instanceUuid: z.string().optional() }),
});
type Services = z.output<typeof serviceContent>;

interface Session {
  services: Services;
  cookie?: string;
}

const page = z
  .object({
    token: z.string().optional(),
    objects: many(
      z.object({
        obj: ref,
        propSet: many(z.object({ name: z.string(), val: z.unknown() })),
        missingSet: many(z.object({ fault: localizedFault })),
      }),
    ),
  })
  .or(
    z
      .literal('')
      .optional()
      .transform(() => ({ token: undefined, objects: [] })),
  );

const taskInfo = z.object({
  info: z.object({ state: z.string(), error: localizedFault.optional() }),
});

/** vCenter itself ends an idle session after 30 minutes. */
const IDLE_LOGOUT_MS = 10 * 60_000;
/** A refused login is not repeated for this long. By default, five failures in three minutes lock a user. */
const LOGIN_BACKOFF_MS = 60_000;
const TASK_TIMEOUT_MS = 40 * 60_000;

/** One user's login on one vCenter. The client logs in on first use, and logs out when it is idle. */
export class Vcenter {
  readonly connection: Connection;
  readonly #access: VcenterAccess;
  #session?: Promise<Session>;
  #idleTimer?: NodeJS.Timeout;

  constructor(access: VcenterAccess) {
    this.#access = access;
    this.connection = new Connection(access);
  }

  /** `on` is a managed object, or one of the services that every vCenter has. */
  call<T>(
    method: string,
    on: Ref | Exclude<keyof Services, 'about'>,
    args: Struct,
    returns: z.ZodType<T>,
  ): Promise<T> {
    return this.#withSession(async ({ services, cookie }) => {
      const _this = on instanceof Ref ? on : services[on];
      const { result } = await measured('vSphere', method, () =>
        this.connection.send(method, { _this, ...args }, cookie),
      );
      return returns.parse(result);
    });
  }

  /** The id stays the same when vCenter is renamed or upgraded. */
  fetchId(): Promise<string | undefined> {
    return this.#withSession(({ services }) => Promise.resolve(services.about.instanceUuid));
  }

  /** Reads the properties that are the keys of `shape`. */
  async read<Shape extends z.ZodObject>(object: Ref, shape: Shape): Promise<z.output<Shape>> {
    const [found] = await this.#retrieve(object.type, shape, { obj: object });
    if (found) return found;
    throw new VcenterFault('RetrievePropertiesEx', {
      fault: { $type: 'ManagedObjectNotFound' },
      localizedMessage: object.id,
    });
  }

  /** Reads those properties of every readable object of a type, at any depth under `container`. */
  async list<Shape extends z.ZodObject>(
    type: string,
    shape: Shape,
    container?: Ref,
  ): Promise<(z.output<Shape> & { ref: Ref })[]> {
    container ??= await this.#withSession(({ services }) => Promise.resolve(services.rootFolder));
    const view = await this.call(
      'CreateContainerView',
      'viewManager',
      { container, type, recursive: true },
      ref,
    );
    const selectSet = { $type: 'TraversalSpec', type: view.type, path: 'view' };
    try {
      return await this.#retrieve(type, shape, { obj: view, skip: true, selectSet });
    } finally {
      await this.call('DestroyView', view, {}, z.unknown()).catch(() => undefined);
    }
  }

  /** Starts a task and waits for it. The task goes on if `signal` ends the wait. */
  async run(method: string, on: Ref, args: Struct, signal?: AbortSignal): Promise<void> {
    signal?.throwIfAborted();
    const error = await this.waitForTask(await this.call(method, on, args, ref), signal);
    if (error) throw new VcenterFault(method, error);
  }

  /** Waits for a task, and returns its error if it has one. */
  async waitForTask(
    task: Ref,
    signal?: AbortSignal,
  ): Promise<z.output<typeof localizedFault> | undefined> {
    const checkEnded = async () => {
      const { info } = await this.read(task, taskInfo);
      return ['success', 'error'].includes(info.state) && info;
    };
    const { error } = await waitFor(checkEnded, {
      signal,
      intervalMs: 3000,
      timeoutMs: TASK_TIMEOUT_MS,
      onTimeout: () => new Error(`still waiting for ${task.id} on vCenter ${this.#access.server}`),
    });
    return error;
  }

  async logout(): Promise<void> {
    const ending = this.#session;
    this.#session = undefined;
    await ending
      ?.then(({ services, cookie }) =>
        this.connection.send('Logout', { _this: services.sessionManager }, cookie),
      )
      .catch(() => undefined);
  }

  #retrieve<Shape extends z.ZodObject>(
    type: string,
    shape: Shape,
    objectSet: Struct,
  ): Promise<(z.output<Shape> & { ref: Ref })[]> {
    return this.#withSession(async ({ services, cookie }) => {
      const fetchPage = async (method: string, args: Struct) => {
        const request = { _this: services.propertyCollector, ...args };
        const { result } = await this.connection.send(method, request, cookie);
        return page.parse(result);
      };
      const specSet = { propSet: { type, pathSet: Object.keys(shape.shape) }, objectSet };
      let current = await fetchPage('RetrievePropertiesEx', { specSet, options: {} });
      const objects = [...current.objects];
      while (current.token) {
        current = await fetchPage('ContinueRetrievePropertiesEx', { token: current.token });
        objects.push(...current.objects);
      }
      const isListing = objectSet.selectSet !== undefined;
      return objects.flatMap(({ obj, propSet, missingSet: [missing] }) => {
        // A listing skips unreadable objects. But an expired login shows in the same way, and must be
        // renewed.
        if (missing && (!isListing || missing.fault.fault.$type === 'NotAuthenticated')) {
          throw new VcenterFault('RetrievePropertiesEx', missing.fault);
        }
        const properties = Object.fromEntries(propSet.map(({ name, val }) => [name, val]));
        return missing ? [] : [{ ...shape.parse(properties), ref: obj }];
      });
    });
  }

  /** A call that fails for an expired login had no effect, so it is repeated once. */
  async #withSession<T>(work: (session: Session) => Promise<T>): Promise<T> {
    clearTimeout(this.#idleTimer);
    this.#idleTimer = setTimeout(() => void this.logout(), IDLE_LOGOUT_MS).unref();
    const session = this.#ensureSession();
    try {
      return await work(await session);
    } catch (error) {
      if (!isFault(error, 'NotAuthenticated')) throw error;
      this.#drop(session);
      return work(await this.#ensureSession());
    }
  }

  #ensureSession(): Promise<Session> {
    this.#session ??= this.#login();
    return this.#session;
  }

  #login(): Promise<Session> {
    const { username: userName, password } = this.#access;
    const session = this.connection
      .send('RetrieveServiceContent', { _this: new Ref('ServiceInstance', 'ServiceInstance') })
      .then(async ({ result }) => {
        const services = serviceContent.parse(result);
        const { cookie } = await this.connection.send('Login', {
          _this: services.sessionManager,
          userName,
          password,
        });
        return { services, cookie };
      });
    session.catch((error: unknown) => {
      if (isFault(error, 'InvalidLogin')) {
        setTimeout(() => this.#drop(session), LOGIN_BACKOFF_MS).unref();
      } else {
        this.#drop(session);
      }
    });
    return session;
  }

  /** Forgets the session, unless another caller has already replaced it. */
  #drop(session: Promise<Session>): void {
    if (this.#session === session) this.#session = undefined;
  }
}
