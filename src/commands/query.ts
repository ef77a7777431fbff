// Runs the `list` blocks of the `.tfquery.hcl` files. It changes nothing, and takes no lock.
import { compareInstances, formatInstance } from "../addresses/instance.js";
import { fail, isError } from "../base/diagnostic.js";
import { settleAll, throwErrors } from "../base/errors.js";
import { isQueryFile } from "../config/blocks/lists.js";
import { ConfigProblems } from "../config/blocks/unreadable.js";
import { diskReader } from "../config/directories.js";
import { evaluateAll } from "../evaluate/evaluate-all.js";
import { ModuleInstance } from "../evaluate/module-instance.js";
import { staticErrors } from "../plan/changes/validation.js";
import { withoutRefused } from "../plan/generated/arguments.js";
import { generatedFile, importBlock, literalText, providerText, resourceBlock } from "../plan/generated/blocks.js";
import type { ProviderClients } from "../prior/clients.js";
import { ListedValues, type FoundObject, type Listing } from "../prior/listed-values.js";
import { readPrior } from "../prior/reader.js";
import { openGeneratedFile } from "../run/generated-config.js";
import { readState } from "../run/open-state.js";
import type { StackOptions } from "../run/options.js";
import { requireSoundConfig, requireSoundInputs } from "../run/prepare.js";
import type { Request } from "../run/request.js";
import { withEngine } from "../run/run.js";
import { openStack, withFiles, type Stack } from "../run/stack.js";
import { State } from "../state/state.js";
import { nullValue } from "../values/value.js";

/** Either option has blocks generated for each object. `generateConfigOut` also writes them, to a new file. */
export type QueryOptions = StackOptions & Readonly<{ generateConfig?: boolean; generateConfigOut?: string }>;

export type QueriedObject = FoundObject & Readonly<{ resourceBlock?: string; importBlock?: string }>;

/** `address` is that of the `list` block's instance. */
export type QueriedList = Readonly<{ address: string; type: string; objects: readonly QueriedObject[] }>;

export type Queried = Readonly<{ lists: readonly QueriedList[] }>;

/** Undefined when there is no query file. */
export function withQueries(stack: Stack): Stack | undefined {
  const problems = new ConfigProblems();
  const files = diskReader(stack.dir, (names) => names.filter(isQueryFile))(".", problems) ?? [];
  throwErrors([...stack.config.problems, ...problems.all].filter(isError));
  return files.length > 0 ? withFiles(stack, files) : undefined;
}

/** Each object gets a name that the configuration does not have. One that several blocks find is imported once. */
function generator({ config }: Stack, clients: ProviderClients): (listing: Listing) => Promise<QueriedObject[]> {
  const next = new Map<string, number>();
  const imported = new Set<string>();
  const freeName = (type: string, label: string): string => {
    let number = next.get(`${type}.${label}`) ?? 0;
    while (config.root.module.resources.has(`${type}.${label}_${number}`)) number++;
    next.set(`${type}.${label}`, number + 1);
    return `${label}_${number}`;
  };
  const describe = async (
    { block, type, schema, provider: used }: Listing,
    object: FoundObject,
  ): Promise<QueriedObject> => {
    const provider = providerText(block.provider, used);
    const key = [provider, type, literalText(object.identity)].join();
    if (imported.has(key)) return object;
    imported.add(key);
    const name = freeName(type, block.name.slice(type.length + 1));
    const client = await clients.before(used);
    const value = await client.limited({ sort: `validate ${type}` }, () =>
      withoutRefused(client, type, schema, object.value ?? nullValue()),
    );
    return {
      ...object,
      resourceBlock: resourceBlock({ type, name, provider, schema, value }, clients.context.secrets),
      importBlock: importBlock({ type, name, provider }, object.identity),
    };
  };
  return (listing) => settleAll(listing.objects.map((object) => describe(listing, object)));
}

export async function query(request: Request<QueryOptions>): Promise<Queried> {
  const { generateConfigOut: out, generateConfig: generates = out !== undefined } = request;
  const write = out === undefined ? undefined : await openGeneratedFile(request, out);
  const stack =
    withQueries(openStack(request)) ??
    fail("no-configuration", "No query files", "There is no .tfquery.hcl file here.");
  const lists = await withEngine(stack, {}, async ({ context, pool }) => {
    requireSoundConfig(stack, context.schemas.catalog);
    requireSoundInputs(stack);
    throwErrors(staticErrors(context));
    const state = (await readState(stack)) ?? new State();
    const { clients } = readPrior(context, pool, state, { ...request, destroys: false, only: new Set() });
    const values = new ListedValues(clients, generates);
    await evaluateAll(
      new ModuleInstance(values),
      (node) => node.kind === "resource" && node.resource.lists !== undefined,
    );
    const generate = generator(stack, clients);
    const inOrder = values.listings.toSorted((a, b) => compareInstances(a.address, b.address));
    return settleAll(
      inOrder.map(async (one) => ({
        address: formatInstance(one.address),
        type: one.type,
        objects: generates ? await generate(one) : one.objects,
      })),
    );
  });
  const objects = lists.flatMap((list): readonly QueriedObject[] => list.objects);
  const blocks = objects.flatMap((one) => [one.resourceBlock ?? [], one.importBlock ?? []].flat());
  if (blocks.length > 0) await write?.(generatedFile(blocks));
  return { lists };
}
