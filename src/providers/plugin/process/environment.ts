import { providerType, type ProviderSource } from "../../../addresses/provider.js";
import type { Environment } from "../../../config/files.js";

export const LEVELS = ["trace", "debug", "info", "warn", "error"];

/** The level that the user asked for. As in the stock engines, a word that is no level means the lowest. */
export function requestedLevel(env: Environment): string | undefined {
  const level = (env.TF_LOG_PROVIDER || env.TF_LOG)?.toLowerCase();
  if (!level || level === "off") return undefined;
  return LEVELS.includes(level) ? level : "trace";
}

/** Defaults that make a provider cheaper to run. Unless told otherwise, it logs everything at trace level. */
export function tunedEnvironment(
  source: ProviderSource,
  { env, watchLog }: Readonly<{ env: Environment; watchLog: boolean }>,
): Environment {
  const requested = requestedLevel(env);
  const own = watchLog && requested !== "trace" ? "debug" : (requested ?? "off");
  return {
    GOGC: "400",
    TF_LOG_SDK: requested ?? "off",
    [`TF_LOG_PROVIDER_${providerType(source).toUpperCase().replaceAll("-", "_")}`]: own,
    // The name of a provider that does not tell its SDK its address.
    TF_LOG_PROVIDER_PROVIDER: own,
    ...env,
  };
}
