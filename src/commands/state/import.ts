import { resolve } from "node:path";
import { formatInstance } from "../../addresses/instance.js";
import { recordScope } from "../../apply/scopes.js";
import type { StateSession } from "../../backends/session.js";
import { fail, problem, raise, warning, withNext } from "../../base/diagnostic.js";
import { errorsOf, throwErrors, type Errors } from "../../base/errors.js";
import { relativeDir } from "../../config/directories.js";
import { loadConfig } from "../../config/load.js";
import { providerFor } from "../../evaluate/provider-settings.js";
import { parseInstanceAddress } from "../../lang/parse-address.js";
import { planBuild } from "../../plan/changes/build.js";
import { importObject as readForImport } from "../../plan/changes/instances/imports.js";
import { staticErrors } from "../../plan/changes/validation.js";
import { readPrior } from "../../prior/reader.js";
import { WHOLE } from "../../prior/selection.js";
import { priorInstance } from "../../prior/values.js";
import { editState } from "../../run/open-state.js";
import type { RunOptions, StackOptions } from "../../run/options.js";
import { prepareWhole } from "../../run/prepare.js";
import type { Request } from "../../run/request.js";
import { withEngine, type Engine } from "../../run/run.js";
import { openStack, type Stack } from "../../run/stack.js";
import { storable } from "../../state/storable.js";
import { unknownAsNull } from "../../values/inspect.js";

const AS_STORED = { ...WHOLE, destroys: false, refresh: false };

async function recordOutputsAndData({ context, pool }: Engine, session: StateSession): Promise<Errors> {
  const reader = readPrior(context, pool, session.state, AS_STORED);
  const draft = await planBuild(reader, { ...WHOLE, replace: [], refreshOnly: true });
  const state = session.state.clone();
  for (const [key, object] of draft.priorState.objects) {
    if (object.address.mode === "data") state.objects.set(key, object);
  }
  for (const { name, after, afterSensitive } of draft.outputs) {
    if (after.kind === "null") state.outputs.delete(name);
    else state.outputs.set(name, { value: unknownAsNull(storable(after)), sensitive: afterSensitive });
  }
  session.replace(state);
  return draft.errors;
}

/** Outputs and data sources follow the new object. An error in them does not undo the import. */
async function followImport(engine: Engine, session: StateSession): Promise<void> {
  engine.pool.data.forget();
  const errors = await recordOutputsAndData(engine, session).catch(errorsOf);
  if (errors.length === 0) return;
  const detail = "The object is imported, but not all else could be evaluated.";
  engine.context.diagnostics.warnOnce(warning("outputs-outdated", "Outputs may be out of date", detail), ...errors);
}

/** `configDir` holds the configuration, while state and what is installed stay in `dir`. */
export type ImportOptions = StackOptions &
  Pick<RunOptions, "parallelism"> &
  Readonly<{ address: string; id: string; configDir?: string }>;

function openWithConfig(request: Request<ImportOptions>): Stack {
  const { dir, configDir } = request;
  const stack = openStack(request);
  if (configDir === undefined) return stack;
  return { ...stack, config: loadConfig({ ...stack, rootDir: relativeDir(dir, resolve(dir, configDir)) }) };
}

/** Puts an object that exists under an address that the configuration declares. */
export async function importObject(request: Request<ImportOptions>): Promise<void> {
  const address = parseInstanceAddress(request.address);
  const key = formatInstance(address);
  if (address.mode !== "managed")
    fail("invalid-address", "Invalid import address", "Only a managed resource can be imported.");
  await withEngine(openWithConfig(request), {}, async (engine) => {
    const { stack, context, pool } = engine;
    prepareWhole(engine);
    throwErrors(staticErrors(context));
    const missing = (): never =>
      fail("import-failed", "Import target does not exist", `The configuration has no ${key}. Add its block first.`);
    const { resource } = context.graph.declarationOf(address) ?? missing();

    await editState(stack, { operation: "import" }, async (session) => {
      const reader = readPrior(context, pool, session.state, AS_STORED);
      if (session.state.objects.has(key) || reader.current(address)) {
        const taken = problem("import-failed", "Resource already managed", `State already holds ${key}.`);
        raise(withNext(taken, "To import another object there, first forget that one", "state", "rm", key));
      }
      const module = (await reader.clients.root.descend(address.module)) ?? missing();
      const provider = await providerFor(module, resource, await priorInstance(module, address));
      const schema = await context.schemas.resource(provider.source, resource);
      const client = await reader.clients.before(provider);
      const { object } = await readForImport(context, client, schema, { address, by: { id: request.id } });
      await recordScope(session, client);
      session.record({ put: [object] });
      await followImport(engine, session);
    });
  });
}
