import { formatInstance } from "../addresses/instance.js";
import { fail } from "../diagnostics/diagnostic.js";
import { parseInstanceAddress } from "../lang/parse-address.js";
import { providerFor } from "../plan/access/settings.js";
import { instanceForKey } from "../plan/evaluation/expansion.js";
import { faultsOf, throwFaults } from "../plan/faults.js";
import { Groundwork } from "../plan/groundwork.js";
import { importObject as readForImport } from "../plan/imports.js";
import { declarationOf } from "../plan/state-index.js";
import { resourceSchema } from "../plan/stored-values.js";
import { staticFaults } from "../plan/validation.js";
import { guarded } from "./guarded.js";
import { editState } from "./open-state.js";
import type { Result, StackOptions } from "./options.js";
import { openContext, requireSoundConfig, requireSoundInputs, withContext } from "./run.js";
import { openStack } from "./stack.js";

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
      });
    });
  });
}
