// The search attributes let people find runs in Temporal's UI. Slipway itself works without them.
import { Client, Connection } from '@temporalio/client';
import { GRPC, grpcCodeOf, withDeadline } from './connection.ts';
import { SEARCH_ATTRIBUTES } from './contract.ts';

const KEYWORD = 2;
const NAMES = Object.values(SEARCH_ATTRIBUTES);

export const howToRegister = ({ options }: Client): string =>
  `add the search attributes ${NAMES.join(', ')} to Temporal's namespace ${options.namespace} as Keyword, each with "temporal operator search-attribute create --name NAME --type Keyword", or on Temporal Cloud in the namespace's settings`;

/** Fails if the server does not let clients register them, as on Temporal Cloud, or has no room for more. */
export async function registerSearchAttributes(temporal: Client): Promise<void> {
  try {
    await withDeadline(temporal, () =>
      (temporal.connection as Connection).operatorService.addSearchAttributes({
        namespace: temporal.options.namespace,
        searchAttributes: Object.fromEntries(NAMES.map((name) => [name, KEYWORD])),
      }),
    );
  } catch (error) {
    if (grpcCodeOf(error) !== GRPC.ALREADY_EXISTS) throw error;
  }
}

/** Uses a query, because Temporal Cloud does not allow listing the search attributes. */
export async function hasSearchAttributes(temporal: Client): Promise<boolean> {
  const query = NAMES.map((name) => `${name} = 'any'`).join(' AND ');
  try {
    await withDeadline(temporal, () => temporal.workflow.count(query));
    return true;
  } catch (error) {
    if (grpcCodeOf(error) !== GRPC.INVALID_ARGUMENT) throw error;
    return false;
  }
}
