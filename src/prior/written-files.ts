// The files that a stack writes, and that a provider's settings name.
import { existsSync } from "node:fs";
import { formatProvider, type ProviderAddress } from "../addresses/provider.js";
import { problem, raise, withNext } from "../base/diagnostic.js";
import { storedValue } from "../clients/records.js";
import { pathOn, settingTexts } from "../clients/scope/settings.js";
import { writesFile, writtenFile } from "../clouds/rules/servers.js";
import { mayNameFile } from "../clouds/rules/settings.js";
import type { EvalContext } from "../evaluate/context.js";
import { keyOf } from "../state/state.js";
import type { Value } from "../values/value.js";
import type { StateIndex } from "./state-index.js";

/** A fresh checkout lacks them, and the provider would then fail obscurely, or fall back on a default server. */
export async function requireWrittenFiles(
  { schemas, graph, functions: machine }: EvalContext,
  index: StateIndex,
  address: ProviderAddress,
  settings: Value,
): Promise<void> {
  const named = [...settingTexts(settings, (await schemas.provider(address.source)).settings)];
  const paths = named.flatMap(([name, texts]) =>
    mayNameFile(name) ? texts.map(({ text }) => pathOn(machine, text)) : [],
  );
  const missing = paths.filter((path) => !existsSync(path));
  if (missing.length === 0) return;
  for (const object of index.objects) {
    const { type, mode } = object.address;
    const file = mode === "managed" && writesFile(type) ? writtenFile(type, storedValue(object)) : undefined;
    if (!file || !missing.includes(pathOn(machine, file.path))) continue;
    const key = keyOf(object);
    const detail = `${formatProvider(address)} reads the file that ${key} writes, and this machine does not have it.`;
    const range = graph.providerDeclaration(address)?.block.range;
    const error = problem("provider-settings-unknown", "A file that the provider needs is missing", detail, range);
    raise(withNext(error, "To write it again", "apply", `-target=${key}`));
  }
}
