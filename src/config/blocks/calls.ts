import type { Diagnostics } from "../../base/diagnostic.js";
import { textOf } from "../../base/source.js";
import { didYouMean } from "../../base/suggest.js";
import type { Expression } from "../../hcl/ast.js";
import type { Attribute, BodySchema } from "../../hcl/body.js";
import { asMap } from "../../hcl/static.js";
import type { ModuleCall, ProviderReference, Variable } from "../model.js";
import {
  blocksAsArguments,
  bodyOf,
  lifecycleOf,
  NO_CONTENT,
  ownBody,
  providerKey,
  readDependsOn,
  readLabel,
  readProviderReference,
  readRepetition,
  refuseReserved,
  type Parts,
} from "./arguments.js";
import { PASSED_PROVIDERS, PREVENT_DESTROY, wordsIn, type ConfigProblems } from "./unreadable.js";

/** A call as written. Its source and version may use variables, so they are worked out for each place in the tree. */
export type WrittenCall = Omit<ModuleCall, "source" | "version" | "inDoubt"> &
  Readonly<{
    source?: Expression;
    version?: Expression;
    /** The text of the block, when part of it could not be read. */
    damagedText?: string;
  }>;

const CALL: BodySchema = {
  required: ["source"],
  attributes: ["version", "count", "for_each", "depends_on", "providers"],
  blocks: { _: [], lifecycle: [], locals: [], provider: ["type"] },
};

export function readPassedProviders(
  { expression }: Attribute,
  diagnostics: Diagnostics,
): Map<string, ProviderReference> {
  const passed = new Map<string, ProviderReference>();
  for (const item of asMap(expression, diagnostics)) {
    const inChild = readProviderReference(item.key, diagnostics);
    const inParent = readProviderReference(item.value, diagnostics);
    if (!inChild || !inParent) continue;
    const key = providerKey(inChild);
    if (inChild.key) {
      const detail = "The name that a provider has inside the module takes no instance key.";
      diagnostics.invalid("Invalid module provider configuration", detail, item.key.range);
    }
    if (passed.has(key)) diagnostics.invalid("Duplicate provider address", `${key} is passed twice.`, item.key.range);
    else passed.set(key, inParent);
  }
  return passed;
}

export function readCall(parts: Parts, problems: ConfigProblems): WrittenCall {
  const [block] = parts;
  const [name, misnamed] = problems.attempt(() => readLabel(block, 0, "module instance name", problems));
  const [content, mislabelled] = problems.attempt(() => bodyOf(parts).partialContent(CALL, problems));
  const [, reserved] = problems.attempt(() => refuseReserved(content, ["locals", "provider"], "module", problems));
  const body = ownBody(content, problems);
  const [attributes, notArgument] = problems.attempt(() => body.justAttributes(problems));
  const recovered = blocksAsArguments(body);
  const lostBlock = recovered.length < body.survey().blocks.length ? notArgument : undefined;
  const cause = misnamed ?? mislabelled ?? reserved ?? lostBlock;
  if (cause) problems.doubtfulCalls.push({ name, isNameSure: !misnamed, cause });
  const misplaced = recovered.find((argument) => argument.name === "providers");
  const lifecycle = lifecycleOf(parts, content, problems);
  const [lifecycleContent = NO_CONTENT, invalid] = problems.attempt(() =>
    lifecycle?.content({ attributes: ["enabled"] }, problems),
  );
  if (invalid && lifecycle?.survey().attributes.has("prevent_destroy")) {
    problems.unreadable.push({ mightHold: PREVENT_DESTROY, cause: invalid });
  }
  const providers = content.attributes.get("providers") ?? misplaced;
  return {
    name,
    range: block.range,
    damagedText: block.damaged || lostBlock ? textOf(block.extent) : undefined,
    source: content.attributes.get("source")?.expression,
    version: content.attributes.get("version")?.expression,
    arguments: new Map([...recovered, ...attributes.values()].map((argument) => [argument.name, argument.expression])),
    repetition: readRepetition(content, lifecycleContent, problems),
    dependsOn: readDependsOn(content, problems),
    providers: providers && problems.vital(PASSED_PROVIDERS, () => readPassedProviders(providers, problems)),
  };
}

/** The module's variables that the call does not set, but may be meant to: in damaged text, or by a misspelt name. */
export function variablesInDoubt(call: WrittenCall, variables: ReadonlyMap<string, Variable>): string[] {
  const unknown = [...call.arguments.keys()].filter((name) => !variables.has(name));
  if (unknown.length === 0 && call.damagedText === undefined) return [];
  const words = wordsIn(call.damagedText ?? "");
  return [...variables.keys()].filter(
    (name) => !call.arguments.has(name) && (words.has(name) || didYouMean(name, unknown) !== undefined),
  );
}
