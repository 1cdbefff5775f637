import { Client, Connection } from '@temporalio/client';
import { GRPC, grpcCodeOf, withDeadline } from './connection.ts';
import { SEARCH_ATTRIBUTES } from './contract.ts';

const KEYWORD = 2;

export const howToRegister = ({ options }: Client): string =>
  `add the search attributes ${Object.values(SEARCH_ATTRIBUTES).join(', ')} to Temporal's namespace ${options.namespace} as Keyword, each with "temporal operator search-attribute create --name NAME --type Keyword", or on Temporal Cloud in the namespace's settings`;

/** Returns false if the server does not let clients register them, as on Temporal Cloud. */
export async function registerSearchAttributes(temporal: Client): Promise<boolean> {
  const names = Object.values(SEARCH_ATTRIBUTES);
  try {
    await withDeadline(temporal, () =>
      (temporal.connection as Connection).operatorService.addSearchAttributes({
        namespace: temporal.options.namespace,
        searchAttributes: Object.fromEntries(names.map((name) => [name, KEYWORD])),
      }),
    );
  } catch (error) {
    const code = grpcCodeOf(error);
    if (code === GRPC.PERMISSION_DENIED || code === GRPC.UNIMPLEMENTED) return false;
    if (code !== GRPC.ALREADY_EXISTS) throw error;
  }
  return true;
}
