import { fail } from "../base/diagnostic.js";
import type { SourceRange } from "../base/source.js";
import type { BlockSchema } from "../values/schema.js";
import type { Value } from "../values/value.js";
import type { Backend, BackendContext } from "./backend.js";
import { Settings } from "./settings.js";

export type BackendDefinition = Readonly<{
  /**
   * Every attribute and block of OpenTofu's schema, since the hash that `init` records covers them all.
   * None is required, because `-backend-config` or the environment may give it; `open` checks.
   */
  schema: BlockSchema;
  open(settings: Value, context: BackendContext): Promise<Backend>;
}>;

/** What the file of each backend exports. */
type BackendFile = Readonly<{
  schema: BlockSchema;
  open: (settings: Settings, context: BackendContext) => Backend | Promise<Backend>;
}>;

const BACKENDS = new Map<string, () => Promise<BackendFile>>([
  ["azurerm", () => import("./azurerm/backend.js")],
  ["cloud", async () => (await import("./cloud/backend.js")).cloud],
  ["consul", () => import("./consul/backend.js")],
  ["gcs", () => import("./gcs/backend.js")],
  ["http", () => import("./http.js")],
  ["kubernetes", () => import("./kubernetes/backend.js")],
  ["local", () => import("./local.js")],
  ["pg", () => import("./pg/backend.js")],
  ["remote", async () => (await import("./cloud/backend.js")).remote],
  ["s3", () => import("./s3/backend.js")],
]);

export async function loadBackend(type: string, range?: SourceRange): Promise<BackendDefinition> {
  const load = BACKENDS.get(type);
  if (!load) {
    const detail = `rewild has no backend ${JSON.stringify(type)}. It knows: ${[...BACKENDS.keys()].join(", ")}.`;
    fail("unsupported", "Unsupported backend type", detail, range);
  }
  const { schema, open } = await load();
  return { schema, open: async (given, context) => open(new Settings(type, given, context.env), context) };
}
