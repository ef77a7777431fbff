import { formatInstance } from "../../addresses/instance.js";
import type { StateSession } from "../../backends/session.js";
import { fail, warning } from "../../base/diagnostic.js";
import { errorsOf, throwErrors, type Errors } from "../../base/errors.js";
import { warnOf, type RunContext } from "../../evaluate/context.js";
import { instanceForKey } from "../../evaluate/expansion.js";
import { providerFor } from "../../evaluate/provider-settings.js";
import { resourceSchema } from "../../evaluate/schemas.js";
import { parseInstanceAddress } from "../../lang/parse-address.js";
import { planEverything } from "../../plan/changes/build.js";
import { importObject as readForImport } from "../../plan/changes/imports.js";
import { staticErrors } from "../../plan/changes/validation.js";
import { PriorReader } from "../../prior/reader.js";
import { declarationOf } from "../../prior/state-index.js";
import { editState } from "../../run/open-state.js";
import type { Result, StackOptions } from "../../run/options.js";
import { toResult } from "../../run/result.js";
import { openContext, requireSoundConfig, requireSoundInputs, withContext } from "../../run/run.js";
import { openStack } from "../../run/stack.js";
import { unknownAsNull } from "../../values/inspect.js";

async function recordOutputsAndData(reader: PriorReader, session: StateSession): Promise<Errors> {
  const draft = await planEverything(reader, { targets: [], excludes: [], replace: [], refreshOnly: true });
  const state = session.state.clone();
  for (const [key, object] of draft.priorState.objects) {
    if (object.address.mode === "data") state.objects.set(key, object);
  }
  for (const { name, after, afterSensitive } of draft.outputs) {
    if (after.kind === "null") state.outputs.delete(name);
    else state.outputs.set(name, { value: unknownAsNull(after), sensitive: afterSensitive });
  }
  session.replace(state);
  return draft.errors;
}

/** Outputs and data sources follow the new object. A error in them does not undo the import. */
async function followImport(context: RunContext, session: StateSession): Promise<void> {
  const reader = new PriorReader(context, session.state, false);
  try {
    const errors = await recordOutputsAndData(reader, session).catch(errorsOf);
    if (errors.length === 0) return;
    context.warn(
      warning(
        "outputs-outdated",
        "Outputs may be out of date",
        "The object is imported, but not all else could be evaluated.",
      ),
    );
    warnOf(context, errors);
  } finally {
    await reader.data.close();
  }
}

/** Puts an object that exists under an address that the configuration declares. */
export function importObject(options: StackOptions & Readonly<{ address: string; id: string }>): Promise<Result> {
  return toResult(async (diagnostics) => {
    const address = parseInstanceAddress(options.address);
    const key = formatInstance(address);
    if (address.mode !== "managed")
      fail("invalid-option", "Invalid import address", "Only a managed resource can be imported.");
    const stack = openStack(options);
    const context = openContext(stack, options, diagnostics);
    await withContext(context, async () => {
      requireSoundConfig(stack, context);
      requireSoundInputs(stack, diagnostics);
      throwErrors(staticErrors(context));
      const missing = (): never =>
        fail("import-failed", "Import target does not exist", `The configuration has no ${key}. Add its block first.`);
      const { resource } = declarationOf(context, address) ?? missing();

      await editState(stack, { operation: "import", diagnostics }, async (session) => {
        const reader = new PriorReader(context, session.state, false);
        if (session.state.objects.has(key) || reader.current(address)) {
          fail(
            "import-failed",
            "Resource already managed",
            `State already holds ${key}. Remove it with \`rewild state rm\` to import another.`,
          );
        }
        try {
          const module = (await reader.clients.prior.root().descend(address.module)) ?? missing();
          const instances = await module
            .instancesByKey(resource.repetition)
            .catch((error: unknown) => void errorsOf(error));
          const provider = await providerFor(
            module,
            resource,
            instances?.get(address.key) ?? instanceForKey(address.key),
          );
          const schema = await resourceSchema(context, provider.source, resource);
          const client = await reader.clients.before(provider);
          const { object } = await readForImport(context, client, schema, { address, by: { id: options.id } });
          session.record({ put: [object] });
        } finally {
          await reader.data.close();
        }
        await followImport(context, session);
      });
    });
  });
}
