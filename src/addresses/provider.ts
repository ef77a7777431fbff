import { formatKey, formatModulePath, within, type InstanceKey } from "./instance.js";

/** A provider's full source address, such as `registry.opentofu.org/hashicorp/aws`. */
export type ProviderSource = string;

export const BUILT_IN_PROVIDER: ProviderSource = "terraform.io/builtin/terraform";
export const OPENTOFU_REGISTRY = "registry.opentofu.org";
export const TERRAFORM_REGISTRY = "registry.terraform.io";

/** One configuration of a provider, as state records it. `key` comes from the provider block's `for_each`. */
export type ProviderAddress = Readonly<{
  module: readonly string[];
  source: ProviderSource;
  alias?: string;
  key?: InstanceKey;
}>;

/** `module.a.provider["registry.opentofu.org/hashicorp/aws"].west["x"]` */
export function formatProvider({ module, source, alias, key }: ProviderAddress): string {
  return within(formatModulePath(module), `provider["${source}"]${alias ? `.${alias}` : ""}${formatKey(key)}`);
}

/** `aws` */
export function providerType(source: ProviderSource): string {
  return source.slice(source.lastIndexOf("/") + 1);
}

/** The source without the host when that is either public registry, since both serve the same providers. */
export function shortSource(source: ProviderSource): string {
  const host = source.slice(0, source.indexOf("/"));
  return host === OPENTOFU_REGISTRY || host === TERRAFORM_REGISTRY ? source.slice(host.length + 1) : source;
}

/** A test's mocks are providers of a host that cannot exist. */
export const MOCK_HOST = "mock.invalid";

export function isMock(source: ProviderSource): boolean {
  return source.startsWith(`${MOCK_HOST}/`);
}
