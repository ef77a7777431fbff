import { formatInstance } from "../addresses/instance.js";
import type { StateSession } from "../backends/session.js";
import { fail, warning } from "../diagnostics/diagnostic.js";
import { parseInstanceAddress } from "../lang/parse-address.js";
import { providerFor } from "../plan/access/settings.js";
import { warnOf, type RunContext } from "../plan/context.js";
import { instanceForKey } from "../plan/evaluation/expansion.js";
import { faultsOf, throwFaults, type Faults } from "../plan/faults.js";
import { planEverything } from "../plan/full-plan.js";
import { Groundwork } from "../plan/groundwork.js";
import { importObject as readForImport } from "../plan/imports.js";
import { declarationOf } from "../plan/state-index.js";
import { resourceSchema } from "../plan/stored-values.js";
import { staticFaults } from "../plan/validation.js";
import { unknownAsNull } from "../values/inspect.js";
import { guarded } from "./guarded.js";
import { editState } from "./open-state.js";
import type { Result, StackOptions } from "./options.js";
import { openContext, requireSoundConfig, requireSoundInputs, withContext } from "./run.js";
import { openStack } from "./stack.js";

async function recordOutputsAndData(ground: Groundwork, session: StateSession): Promise<Faults> {
  const draft = await planEverything(ground, { targets: [], excludes: [], replace: [], refreshOnly: true });
  const state = session.state.clone();
  for (const [key, object] of draft.priorState.objects) {
    if (object.address.mode === "data") state.objects.set(key, object);
  }
  for (const { name, after, afterSensitive } of draft.outputs) {
    if (after.kind === "null") state.outputs.delete(name);
    else state.outputs.set(name, { value: unknownAsNull(after), sensitive: afterSensitive });
  }
  session.replace(state);
  return draft.faults;
}

/** Outputs and data sources follow the new object. A fault in them does not undo the import. */
async function followImport(context: RunContext, session: StateSession): Promise<void> {
  const ground = new Groundwork(context, session.state, false);
  try {
    const faults = await recordOutputsAndData(ground, session).catch(faultsOf);
    if (faults.length === 0) return;
    context.warn(warning("Outputs may be out of date", "The object is imported, but not all else could be evaluated."));
    warnOf(context, faults);
  } finally {
    await ground.lookups.close();
  }
}

/** Puts an object that exists under an address that the configuration declares. */
export function importObject(options: StackOptions & Readonly<{ address: string; id: string }>): Promise<Result> {
  return guarded(async (diagnostics) => {
    const address = parseInstanceAddress(options.address);
    const key = formatInstance(address);
    if (address.mode !== "managed") fail("Invalid import address", "Only a managed resource can be imported.");
    const stack = openStack(options);
    const context = openContext(stack, options, diagnostics);
    await withContext(context, async () => {
      requireSoundConfig(stack, context);
      requireSoundInputs(stack, diagnostics);
      throwFaults(staticFaults(context));
      const missing = (): never =>
        fail("Import target does not exist", `The configuration has no ${key}. Add its block first.`);
      const { resource } = declarationOf(context, address) ?? missing();

      await editState(stack, { operation: "import", diagnostics }, async (session) => {
        const ground = new Groundwork(context, session.state, false);
        if (session.state.objects.has(key) || ground.current(address)) {
          fail(
            "Resource already managed",
            `State already holds ${key}. Remove it with \`rewild state rm\` to import another.`,
          );
        }
        try {
          const module = (await ground.access.prior.root().descend(address.module)) ?? missing();
          const instances = await module
            .instancesByKey(resource.repetition)
            .catch((error: unknown) => void faultsOf(error));
          const provider = await providerFor(
            module,
            resource,
            instances?.get(address.key) ?? instanceForKey(address.key),
          );
          const schema = await resourceSchema(context, provider.source, resource);
          const connection = await ground.access.before(provider);
          const { object } = await readForImport(context, connection, schema, { address, by: { id: options.id } });
          session.record({ put: [object] });
        } finally {
          await ground.lookups.close();
        }
        await followImport(context, session);
      });
    });
  });
}
