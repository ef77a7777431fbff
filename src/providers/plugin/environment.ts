import { appendFileSync } from "node:fs";
import { resolve } from "node:path";
import { providerType, type ProviderSource } from "../../addresses/provider.js";

export type Environment = Readonly<Record<string, string | undefined>>;

const LEVELS = ["trace", "debug", "info", "warn", "error"];

/** The level that the user asked for. As in the stock engines, a word that is no level means the lowest. */
function requestedLevel(env: Environment): string | undefined {
  const level = (env.TF_LOG_PROVIDER || env.TF_LOG)?.toLowerCase();
  if (!level || level === "off") return undefined;
  return LEVELS.includes(level) ? level : "trace";
}

/** Defaults that make a provider cheaper to run. Unless told otherwise, it logs everything at trace level. */
export function tunedEnvironment(source: ProviderSource, env: Environment, watchLog: boolean): Environment {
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

/** Where a provider's log lines go when `TF_LOG` asks for them. */
export function debugLog(dir: string, env: Environment): ((line: string) => void) | undefined {
  const level = requestedLevel(env);
  if (!level) return undefined;
  const hidden = LEVELS.slice(0, LEVELS.indexOf(level)).map((name) => `"@level":"${name}"`);
  const target = env.TF_LOG_PATH ? resolve(dir, env.TF_LOG_PATH) : undefined;
  return (line) => {
    if (hidden.some((mark) => line.includes(mark))) return;
    try {
      if (target) appendFileSync(target, `${line}\n`, { mode: 0o600 });
      else process.stderr.write(`${line}\n`);
    } catch {
      // A log that cannot be written must not end a run that is changing things.
    }
  };
}
