// `action` blocks, and the `action_trigger` blocks that name them.
import { Diagnostics } from "../../base/diagnostic.js";
import type { Expression } from "../../hcl/ast.js";
import type { Attribute, Block, BodySchema } from "../../hcl/body.js";
import { asKeyword, asList, nativeForm } from "../../hcl/static.js";
import type { Action, ActionEvent, ActionReference, ActionTrigger } from "../model.js";
import { bodyOf, NO_CONTENT, readLabel, readProviderOf, readRepetition, soleBlock, type Parts } from "./arguments.js";
import { namedSteps } from "./refactoring.js";

const ACTION: BodySchema = { attributes: ["count", "for_each", "provider"], blocks: { config: [] } };
const TRIGGER: BodySchema = { required: ["events", "actions"], attributes: ["condition", "on_failure"] };

const EVENTS: readonly ActionEvent[] = [
  "before_create",
  "after_create",
  "before_update",
  "after_update",
  "before_destroy",
  "after_destroy",
];
const ON_FAILURE = ["halt", "continue", "taint"] as const;

export const isDestroyEvent = (event: ActionEvent): boolean => event === "before_destroy" || event === "after_destroy";

export function readAction(parts: Parts, diagnostics: Diagnostics): Action {
  const [block] = parts;
  const type = readLabel(block, 0, "action type", diagnostics);
  const name = readLabel(block, 1, "action name", diagnostics);
  const content = bodyOf(parts).content(ACTION, diagnostics);
  return {
    type,
    name,
    range: block.range,
    // What is left of a sound block is an empty body.
    body:
      soleBlock(content, "config", diagnostics)?.body ?? block.body.partialContent(ACTION, new Diagnostics()).remainder,
    repetition: readRepetition(content, NO_CONTENT, diagnostics),
    provider: readProviderOf(type, content, diagnostics),
  };
}

function readKeyword<T extends string>(expression: Expression, choices: readonly T[], diagnostics: Diagnostics): T[] {
  const keyword = asKeyword(nativeForm(expression));
  const chosen = choices.filter((choice) => choice === keyword);
  const detail = `This must be one of ${choices.join(", ")}, without quotes.`;
  if (chosen.length === 0) diagnostics.invalid("Invalid action_trigger keyword", detail, expression.range);
  return chosen;
}

function readReference(expression: Expression, diagnostics: Diagnostics): ActionReference[] {
  const { range } = expression;
  const [word, type, name, extra] = namedSteps(nativeForm(expression)) ?? [];
  if (word?.name === "action" && !word.key && type && !type.key && name && !extra)
    return [{ ...name, type: type.name, range }];
  const detail = "Each item names an action of this module, as in action.TYPE.NAME or action.TYPE.NAME[KEY].";
  diagnostics.invalid("Invalid action reference", detail, range);
  return [];
}

function itemsOf(attribute: Attribute | undefined, diagnostics: Diagnostics): readonly Expression[] {
  if (!attribute) return [];
  const before = diagnostics.errorCount;
  const items = asList(attribute.expression, diagnostics);
  if (items.length === 0 && diagnostics.errorCount === before)
    diagnostics.invalid("Empty action_trigger", `"${attribute.name}" needs at least one item.`, attribute.range);
  return items;
}

export function readActionTrigger({ body, range }: Block, diagnostics: Diagnostics): ActionTrigger {
  const { attributes } = body.content(TRIGGER, diagnostics);
  const written = attributes.get("on_failure")?.expression;
  const [onFailure = "halt"] = written ? readKeyword(written, ON_FAILURE, diagnostics) : [];
  return {
    range,
    events: itemsOf(attributes.get("events"), diagnostics).flatMap((item) => readKeyword(item, EVENTS, diagnostics)),
    actions: itemsOf(attributes.get("actions"), diagnostics).flatMap((item) => readReference(item, diagnostics)),
    condition: attributes.get("condition")?.expression,
    onFailure,
  };
}
