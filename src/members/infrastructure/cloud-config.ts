import type { Infrastructure } from '../../api/infrastructure.ts';
import { sortKeys } from '../../common/digest.ts';
import { Stalled } from '../../common/failures.ts';
import { isRecord, omit } from '../../common/json.ts';
import { fromBase64, toBase64, type ConfigMap } from '../../kube/builtin.ts';
import { parseDocuments } from '../../kube/yaml.ts';
import { platformTypeOf, type AwsStatus } from './platform-status.ts';

type Contents = Required<Pick<ConfigMap, 'data' | 'binaryData'>>;

const OUTPUT_KEY = 'cloud.conf';
const INI_SECTION = /^\s*\[\s*([\w-]+)\s*("(\\.|[^"\\])*"\s*)?\]\s*([;#].*)?$/;
const INI_BLANK_OR_COMMENT = /^\s*([;#].*)?$/;
const INI_VARIABLE = /^\s*[a-z][\w-]*\s*([=;#].*)?$/i;

/** The contents of kube-cloud-config: those of the source ConfigMap, with its key renamed and the platform's settings added. */
export function cloudConfigOf(
  { spec, status }: Infrastructure,
  source: Partial<Contents> = {},
): Contents {
  const { name, key = '' } = spec.cloudConfig ?? {};
  const { data = {}, binaryData = {} } = source;
  const bytes = binaryData[key];
  const given = data[key] ?? (bytes === undefined ? undefined : fromBase64(bytes));
  const where = `key "${key}" of ConfigMap ${name}`;
  const { aws, azure } = status?.platformStatus ?? {};
  let result = given;
  if (platformTypeOf(status) === 'AWS' && aws?.serviceEndpoints?.length) {
    result = withServiceOverrides(given ?? '', aws, where);
  }
  if (platformTypeOf(status) === 'Azure') {
    result = withAzureCloud(given ?? '', azure?.cloudName || 'AzurePublicCloud', where);
  }
  if (result === undefined) return { data, binaryData };

  const rest = { data: omit(data, key, OUTPUT_KEY), binaryData: omit(binaryData, key, OUTPUT_KEY) };
  return bytes === undefined
    ? { ...rest, data: { ...rest.data, [OUTPUT_KEY]: result } }
    : {
        ...rest,
        binaryData: {
          ...rest.binaryData,
          [OUTPUT_KEY]: result === given ? bytes : toBase64(result),
        },
      };
}

const invalid = (message: string): Stalled => new Stalled('InvalidCloudConfig', message);

function withServiceOverrides(
  text: string,
  { region, serviceEndpoints = [] }: AwsStatus,
  where: string,
): string {
  if (!region || !/^[\w-]+$/.test(region)) {
    throw invalid('AWS endpoints need a region; set status.platformStatus.aws.region');
  }
  let hasSection = false;
  for (const [index, line] of text.split(/\r?\n/).entries()) {
    const section = INI_SECTION.exec(line)?.[1];
    if (section?.toLowerCase() === 'serviceoverride') {
      throw invalid(
        `${where} has a ServiceOverride section of its own; move it to spec.platformSpec.aws.serviceEndpoints`,
      );
    }
    hasSection ||= section !== undefined;
    const isVariable = hasSection && INI_VARIABLE.test(line);
    if (!section && !isVariable && !INI_BLANK_OR_COMMENT.test(line)) {
      throw invalid(
        `${where} is not in the cloud provider's INI format; correct line ${index + 1}`,
      );
    }
  }
  const overrides = serviceEndpoints.map(
    ({ name, url }, index) =>
      `\n[ServiceOverride "${index}"]\n\tService = ${name}\n\tRegion = ${region}\n\tURL = ${url}\n\tSigningRegion = ${region}\n`,
  );
  return text + overrides.join('');
}

function withAzureCloud(text: string, cloud: string, where: string): string {
  const [config = {}] = parseDocuments(text, where);
  if (!isRecord(config)) throw invalid(`${where} is not a JSON or YAML object; correct it`);
  if (config.cloud === undefined || config.cloud === '') {
    return `${JSON.stringify({ ...config, cloud }, sortKeys, '\t')}\n`;
  }
  if (typeof config.cloud === 'string' && config.cloud.toLowerCase() === cloud.toLowerCase()) {
    return text;
  }
  throw invalid(
    `${where} has the cloud ${JSON.stringify(config.cloud)}, but the cluster is in ${cloud}; correct the field cloud, or remove it`,
  );
}
