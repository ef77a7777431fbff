import type { Diagnostics } from "../diagnostics/diagnostic.js";
import type { Expression } from "../hcl/ast.js";
import type { Attribute, BodySchema } from "../hcl/body.js";
import { asMap } from "../hcl/static.js";
import {
  NO_CONTENT,
  blocksAsArguments,
  bodyOf,
  lifecycleOf,
  ownBody,
  providerKey,
  readDependsOn,
  readLabel,
  readProviderReference,
  readRepetition,
  refuseReserved,
  type Parts,
} from "./arguments.js";
import type { Findings } from "./hazards.js";
import type { ModuleCall, ProviderReference } from "./model.js";

/** A call as written. Its source and version may use variables, so they are worked out for each place in the tree. */
export type WrittenCall = Omit<ModuleCall, "source" | "version"> &
  Readonly<{ source?: Expression; version?: Expression }>;

const CALL: BodySchema = {
  required: ["source"],
  attributes: ["version", "count", "for_each", "depends_on", "providers"],
  blocks: { _: [], lifecycle: [], locals: [], provider: ["type"] },
};

function readPassedProviders({ expression }: Attribute, diagnostics: Diagnostics): Map<string, ProviderReference> {
  const passed = new Map<string, ProviderReference>();
  for (const item of asMap(expression, diagnostics)) {
    const inChild = readProviderReference(item.key, diagnostics);
    const inParent = readProviderReference(item.value, diagnostics);
    if (!inChild || !inParent) continue;
    const key = providerKey(inChild);
    if (inChild.key) {
      const detail = "The name that a provider has inside the module takes no instance key.";
      diagnostics.error("Invalid module provider configuration", detail, item.key.range);
    }
    if (passed.has(key)) diagnostics.error("Duplicate provider address", `${key} is passed twice.`, item.key.range);
    else passed.set(key, inParent);
  }
  return passed;
}

export function readCall(parts: Parts, findings: Findings): WrittenCall {
  const [block] = parts;
  const name = readLabel(block, 0, "module instance name", findings);
  const [content, mislabelled] = findings.attempt(() => bodyOf(parts).partialContent(CALL, findings));
  const [, reserved] = findings.attempt(() => refuseReserved(content, ["locals", "provider"], "module", findings));
  const body = ownBody(content, findings);
  const [attributes, notArgument] = findings.attempt(() => body.justAttributes(findings));
  const recovered = blocksAsArguments(body);
  const cause = mislabelled ?? reserved ?? (recovered.length < body.survey().blocks.length ? notArgument : undefined);
  if (cause) findings.doubtfulCalls.push({ name, cause });
  const misplaced = recovered.find((argument) => argument.name === "providers");
  const lifecycle = lifecycleOf(parts, content, findings);
  const [lifecycleContent = NO_CONTENT, invalid] = findings.attempt(() =>
    lifecycle?.content({ attributes: ["enabled"] }, findings),
  );
  if (invalid && lifecycle?.survey().attributes.has("prevent_destroy")) {
    findings.hazards.push({ mightHold: "prevent_destroy", cause: invalid });
  }
  const providers = content.attributes.get("providers") ?? misplaced;
  return {
    name,
    range: block.range,
    source: content.attributes.get("source")?.expression,
    version: content.attributes.get("version")?.expression,
    arguments: new Map([...recovered, ...attributes.values()].map((argument) => [argument.name, argument.expression])),
    repetition: readRepetition(content, lifecycleContent, findings),
    dependsOn: readDependsOn(content, findings),
    providers:
      providers && findings.vital("the providers passed to a module", () => readPassedProviders(providers, findings)),
  };
}
