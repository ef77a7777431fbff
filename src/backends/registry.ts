import { fail } from "../diagnostics/diagnostic.js";
import type { SourceRange } from "../diagnostics/source.js";
import type { BlockSchema } from "../values/schema.js";
import type { Value } from "../values/value.js";
import type { Backend, BackendContext } from "./backend.js";

export type BackendDefinition = Readonly<{
  /**
   * Every attribute and block of OpenTofu's schema, since the hash that `init` records covers them all.
   * None is required, because `-backend-config` or the environment may give it; `open` checks.
   */
  schema: BlockSchema;
  open(settings: Value, context: BackendContext): Promise<Backend>;
}>;

type Loader = () => Promise<{ definition: BackendDefinition }>;

const notBuilt =
  (type: string): Loader =>
  () =>
    fail("Backend not built", `The ${type} backend is not built into this version of rewild.`);

const BACKENDS = new Map<string, Loader>([
  ["azurerm", notBuilt("azurerm")],
  ["cloud", notBuilt("cloud")],
  ["consul", notBuilt("consul")],
  ["gcs", notBuilt("gcs")],
  ["http", () => import("./http.js")],
  ["kubernetes", notBuilt("kubernetes")],
  ["local", () => import("./local.js")],
  ["pg", notBuilt("pg")],
  ["remote", notBuilt("remote")],
  ["s3", notBuilt("s3")],
]);

export async function loadBackend(type: string, range?: SourceRange): Promise<BackendDefinition> {
  const load = BACKENDS.get(type);
  if (load) return (await load()).definition;
  const known = [...BACKENDS.keys()].join(", ");
  return fail("Unsupported backend type", `rewild has no backend ${JSON.stringify(type)}. It knows: ${known}.`, range);
}
