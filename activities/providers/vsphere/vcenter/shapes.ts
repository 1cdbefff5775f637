// Schemas for what vCenter sends.
import { z } from 'zod';
import { Ref } from './soap.ts';

export const ref = z.instanceof(Ref);
export const integer = z.coerce.number();
export const flag = z.stringbool().default(false);

/** SOAP cannot tell a list of one from a single value, nor an empty list from none. */
export const many = <Item extends z.ZodType>(item: Item) =>
  z.preprocess(
    (value) => (value === undefined || value === '' ? [] : [value].flat()),
    z.array(item),
  );

export const methodFault = z.object({
  $type: z.string().default('Fault'),
  privilegeId: z.string().optional(),
});

export const localizedFault = z.object({
  fault: methodFault,
  localizedMessage: z.string().default(''),
});

/** vCenter refused a call, or a task failed. */
export class VcenterFault extends Error {
  override readonly name = 'VcenterFault';
  /** Such as `InvalidLogin`. */
  readonly type: string;

  constructor(method: string, { fault, localizedMessage }: z.output<typeof localizedFault>) {
    const detail = [localizedMessage.replace(/\.$/, ''), fault.privilegeId]
      .filter(Boolean)
      .join(': ');
    super(`${method} failed with ${fault.$type}${detail && ` (${detail})`}`);
    this.type = fault.$type;
  }
}

export const isFault = (error: unknown, ...types: string[]): error is VcenterFault =>
  error instanceof VcenterFault && types.includes(error.type);

/** For `.catch()`: counts these faults as success. */
export const ignoringFaults =
  (...types: string[]) =>
  (error: unknown): undefined => {
    if (!isFault(error, ...types)) throw error;
    return undefined;
  };
