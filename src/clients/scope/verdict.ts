import type { InstanceAddress } from "../../addresses/instance.js";
import type { Environment } from "../../config/files.js";
import type { Provider, RawObject } from "../../providers/provider.js";
import { keyOf, type StoredObject } from "../../state/state.js";
import type { Value } from "../../values/value.js";
import type { CallContext } from "../context.js";

/** An object or a data source in state. `attributes` is JSON text. */
export type ScopeObject = Partial<RawObject> &
  Readonly<{
    key: string;
    address: Pick<InstanceAddress, "mode" | "type">;
    /** Whether today's configuration gives an argument; undefined when the configuration is gone. */
    configured?: (attribute: string) => boolean | undefined;
  }>;

export type ScopeRequest = Readonly<{
  /** Configured, and not yet called on any object. */
  provider: Provider;
  settings: Value;
  env: Environment;
  objects: readonly ScopeObject[];
}>;

export type ScopeMismatch = Readonly<{
  kind: "mismatch";
  dimension: string;
  recorded: string;
  signedIn: string;
  /** The objects that are recorded elsewhere. */
  keys: readonly string[];
  /** The provider settings that select the dimension, and the environment variables that do and are set. */
  settings: readonly string[];
  environment: readonly string[];
  /** The values of settings that would select the recorded scope. */
  follow?: Readonly<Record<string, string>>;
}>;

export type ScopeVerdict =
  | Readonly<{ kind: "ok" }>
  /** The provider takes no scope, or none that we know how to check. */
  | Readonly<{ kind: "no-scope" }>
  /** Nothing may be dropped from state as gone. */
  | Readonly<{ kind: "unproved"; why: string }>
  | Readonly<{ kind: "unreachable"; text: string }>
  | ScopeMismatch;

export function selectors(
  { settings, environment }: Readonly<{ settings: readonly string[]; environment: readonly string[] }>,
  env: Environment,
): Pick<ScopeMismatch, "settings" | "environment"> {
  return { settings, environment: environment.filter((name) => env[name]) };
}

export function scopeRequest(
  { env, graph }: Pick<CallContext, "env" | "graph">,
  provider: Provider,
  settings: Value,
  stored: readonly StoredObject[],
): ScopeRequest {
  const objects = stored.map((object) => ({
    ...object,
    key: keyOf(object),
    attributes: object.attributes ?? JSON.stringify(object.attributesFlat ?? {}),
    configured: (name: string) => graph.givesArgument(object.address, name),
  }));
  return { provider, settings, env, objects };
}
