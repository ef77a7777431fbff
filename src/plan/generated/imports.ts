// Writes the resource blocks that the root module's `import` blocks lack.
import { formatInstance } from "../../addresses/instance.js";
import { fail } from "../../base/diagnostic.js";
import { settleAll, throwErrors } from "../../base/errors.js";
import { SINGLE } from "../../evaluate/instances/expansion.js";
import { providerFor } from "../../evaluate/provider-settings.js";
import type { PriorReader } from "../../prior/reader.js";
import { expandImports, importObject, type BlockRequest } from "../changes/instances/imports.js";
import { PlannedValues, type BuildRequest } from "../changes/planned-values.js";
import { staticErrors } from "../changes/validation.js";
import { withoutRefused } from "./arguments.js";
import { providerText, resourceBlock } from "./blocks.js";

async function describe(planned: PlannedValues, request: BlockRequest): Promise<string> {
  const { context, root } = planned;
  const { address, range, block } = request;
  const { type, name } = address;
  if (address.key !== undefined) {
    const detail = `${formatInstance(address)} needs a block with count or for_each. Write that one yourself.`;
    fail("import-failed", "Cannot generate this block", detail, range);
  }
  const reference = block.provider ?? { name: type.replace(/_.*/, "") };
  const provider = await providerFor(root, { provider: reference, range: block.range }, SINGLE);
  const schema = await context.schemas.resource(provider.source, { ...address, range });
  const client = await planned.client(provider);
  const { value } = await client.limited({ sort: `plan ${type}` }, () =>
    importObject(context, client, schema, request),
  );
  const accepted = await withoutRefused(client, type, schema.block, value);
  const written = block.provider && providerText(block.provider, provider);
  return resourceBlock({ type, name, provider: written, schema: schema.block, value: accepted }, context.secrets);
}

/** Only what the imports and their providers refer to is planned. */
export async function generateForImports(reader: PriorReader, request: BuildRequest): Promise<string[]> {
  const { context } = reader;
  throwErrors(staticErrors(context));
  const planned = new PlannedValues(reader, request);
  const { imports, resources } = context.graph.root.module;
  const lacking = imports.filter(({ to }) => to.module.length === 0 && !resources.has(`${to.type}.${to.name}`));
  const requests = await expandImports(
    planned.root,
    lacking.map((block) => ({ block, owner: context.graph.root })),
  );
  const wanted = [...requests.values()].filter(({ address }) => planned.selection.includes(address));
  return settleAll(wanted.map((one) => describe(planned, one)));
}
