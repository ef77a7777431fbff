import { domainToASCII } from "node:url";
import {
  BUILT_IN_PROVIDER,
  OPENTOFU_REGISTRY,
  shortSource,
  TERRAFORM_REGISTRY,
  type ProviderSource,
} from "../../addresses/provider.js";

const MAX_PORT = 65_535;

/** A namespace, a type or a local name: letters and digits, with single dashes inside. */
export function isProviderPart(text: string): boolean {
  return /^[\p{L}\p{N}]+(?:-[\p{L}\p{N}]+)*$/u.test(text);
}

/** The form in which host names are compared, or undefined for text that is not one. */
export function normalizeHost(text: string): string | undefined {
  const [, name = "", port] = /^([^:/@?#\\\s]+)(?::(\d{1,5}))?$/.exec(text) ?? [];
  const ascii = domainToASCII(name);
  if (!/^[a-z0-9-]+(?:\.[a-z0-9-]+)*$/.test(ascii) || Number(port) > MAX_PORT) return undefined;
  return port && port !== "443" ? `${ascii}:${port}` : ascii;
}

/** `aws`, `hashicorp/aws` or `host/hashicorp/aws`. Undefined when it is none of them. */
export function parseProviderSource(text: string, defaultHost: string): ProviderSource | undefined {
  const [type = "", namespace = "hashicorp", written = defaultHost, extra] = text.toLowerCase().split("/").reverse();
  const host = normalizeHost(written);
  if (extra !== undefined || !host || !isProviderPart(type) || !isProviderPart(namespace)) return undefined;
  return type.startsWith("terraform-") ? undefined : `${host}/${namespace}/${type}`;
}

/** The provider that a local name stands for when nothing declares it. */
export function impliedSource(localName: string, defaultHost: string): ProviderSource {
  return localName === "terraform" ? BUILT_IN_PROVIDER : `${defaultHost}/hashicorp/${localName.toLowerCase()}`;
}

/** A state from before 0.13 has "-" for the namespace, which means the provider that its name implies today. */
function modernSource(source: ProviderSource): ProviderSource {
  return source.replace("/-/", "/hashicorp/");
}

export function sameProvider(a: ProviderSource, b: ProviderSource): boolean {
  return a === b || shortSource(modernSource(a)) === shortSource(modernSource(b));
}

/** The source itself, then its spelling on the other public registry if it has one. */
export function spellingsOf(written: ProviderSource): ProviderSource[] {
  const source = modernSource(written);
  const short = shortSource(source);
  if (short === source) return [source];
  return [...new Set([source, `${OPENTOFU_REGISTRY}/${short}`, `${TERRAFORM_REGISTRY}/${short}`])];
}
