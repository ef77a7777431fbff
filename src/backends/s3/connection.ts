import type { Agent } from "node:http";
import { StackAgent } from "../../base/http/agent.js";
import type { BackendContext } from "../backend.js";
import { readNamedFile, SILENCE_LIMIT_MS } from "../remote.js";
import type { Settings } from "../settings.js";

export type Service = "s3" | "dynamodb" | "sts" | "kms";

/** The options that the clients of all AWS services share. */
export type ClientOptions = Readonly<{
  region: string;
  endpoint: string | undefined;
  /** A profile may name endpoints too. */
  profile: string | undefined;
  maxAttempts: number;
  retryMode: string;
  useFipsEndpoint: boolean | undefined;
  useDualstackEndpoint: boolean | undefined;
  requestHandler: Readonly<{ httpAgent: Agent; httpsAgent: Agent; socketTimeout: number }>;
}>;

export const profileOf = (settings: Settings): string | undefined =>
  settings.string("profile", "AWS_PROFILE", "AWS_DEFAULT_PROFILE");

function endpointOf(settings: Settings, service: Service): string | undefined {
  const flat = service === "s3" ? "endpoint" : `${service}_endpoint`;
  const name = service.toUpperCase();
  const nested = settings.nested("endpoints").string(service);
  if (nested && settings.string(flat)) settings.invalid(flat, `cannot be used together with "endpoints.${service}"`);
  const text = nested ?? settings.string(flat, `AWS_ENDPOINT_URL_${name}`, `AWS_${name}_ENDPOINT`, "AWS_ENDPOINT_URL");
  if (!text) return undefined;
  const url = text.includes("://") ? text : `https://${text}`;
  return /^https?:/i.test(url) && URL.canParse(url)
    ? url
    : settings.invalid(`endpoints.${service}`, "must be an HTTP URL");
}

function agentOf(settings: Settings, context: BackendContext, profileBundle: string | undefined): Agent {
  const env = { ...context.env };
  for (const name of ["http_proxy", "https_proxy", "no_proxy"]) {
    if (settings.has(name)) env[name] = env[name.toUpperCase()] = settings.string(name);
  }
  const bundle = settings.string("custom_ca_bundle", "AWS_CA_BUNDLE") ?? profileBundle;
  const ca = bundle ? readNamedFile(context, "custom_ca_bundle", bundle) : undefined;
  return new StackAgent({ dir: context.dir, env, tls: { ca, rejectUnauthorized: !settings.boolean("insecure") } });
}

/** `profileBundle` is the `ca_bundle` of the profile in use. */
export function clientOptions(
  settings: Settings,
  context: BackendContext,
  service: Service,
  profileBundle: string | undefined,
): ClientOptions {
  const home = settings.required("region", "AWS_REGION", "AWS_DEFAULT_REGION");
  const retryMode = settings.string("retry_mode", "AWS_RETRY_MODE") ?? "standard";
  if (!["standard", "adaptive"].includes(retryMode)) settings.invalid("retry_mode", "must be standard or adaptive");
  const endpoint = endpointOf(settings, service);
  const agent = agentOf(settings, context, profileBundle);
  return {
    region: (service === "sts" && settings.string("sts_region")) || home,
    endpoint,
    profile: profileOf(settings),
    maxAttempts: Math.max(1, settings.wholeNumber("max_retries", "AWS_MAX_ATTEMPTS") ?? 5),
    retryMode,
    // The SDK refuses these two beside an endpoint, which is the more exact choice.
    useFipsEndpoint: endpoint ? false : settings.boolean("use_fips_endpoint", "AWS_USE_FIPS_ENDPOINT"),
    useDualstackEndpoint: endpoint ? false : settings.boolean("use_dualstack_endpoint", "AWS_USE_DUALSTACK_ENDPOINT"),
    requestHandler: { httpAgent: agent, httpsAgent: agent, socketTimeout: SILENCE_LIMIT_MS },
  };
}

/** Whether an error is one of these of AWS. */
export const named =
  (...names: string[]) =>
  (error: unknown): boolean =>
    error instanceof Error && names.includes(error.name);

/** The SDK puts the service's error code in the name. */
export const describeAwsError = (error: unknown): string | undefined =>
  error instanceof Error && "$fault" in error ? `${error.name}: ${error.message}` : undefined;
