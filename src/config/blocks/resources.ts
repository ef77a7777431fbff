import { formatResourceName, type ResourceMode } from "../../addresses/instance.js";
import type { Diagnostics } from "../../base/diagnostic.js";
import { didYouMean } from "../../base/suggest.js";
import type { Expression } from "../../hcl/ast.js";
import type { Attribute, Block, BodySchema, Content } from "../../hcl/body.js";
import { asKeyword, asList, asPlainString, asTraversal, nativeForm, pathOf } from "../../hcl/static.js";
import { referencesIn } from "../../lang/references.js";
import { boolValue } from "../../values/value.js";
import type { ActionTrigger, Resource } from "../model.js";
import { readActionTrigger } from "./actions.js";
import {
  blocksOf,
  bodyOf,
  lifecycleOf,
  NO_CONTENT,
  ownBody,
  readBool,
  readConditions,
  readDependsOn,
  readLabel,
  readProviderOf,
  readRepetition,
  refuseReserved,
  soleBlock,
  unquoted,
  type Parts,
} from "./arguments.js";
import { suspectMisplaced } from "./misplaced.js";
import { readProvisioners } from "./provisioners.js";
import { PREVENT_DESTROY, PROTECTION, type ConfigProblems } from "./unreadable.js";

const META_ARGUMENTS = ["count", "for_each", "provider", "depends_on"];
const META_BLOCKS = { lifecycle: [], locals: [], _: [] };
const WITH_PROVISIONERS: BodySchema = {
  attributes: META_ARGUMENTS,
  blocks: { ...META_BLOCKS, connection: [], provisioner: ["type"] },
};
const SCHEMAS: Readonly<Record<ResourceMode, BodySchema>> = {
  managed: WITH_PROVISIONERS,
  ephemeral: WITH_PROVISIONERS,
  data: { attributes: META_ARGUMENTS, blocks: META_BLOCKS },
};
const RESERVED_BLOCKS: Readonly<Record<ResourceMode, readonly string[]>> = {
  managed: ["locals"],
  ephemeral: ["locals", "connection", "provisioner"],
  data: ["locals"],
};

const MANAGED_ONLY = ["create_before_destroy", "prevent_destroy", "destroy", "ignore_changes", "replace_triggered_by"];
const LIFECYCLE: BodySchema = {
  attributes: [...MANAGED_ONLY, "enabled"],
  blocks: { precondition: [], postcondition: [], action_trigger: [] },
};

function readIgnoreChanges(attribute: Attribute | undefined, diagnostics: Diagnostics): Resource["ignoreChanges"] {
  if (!attribute) return [];
  if (asKeyword(attribute.expression) === "all") return "all";
  return asList(attribute.expression, diagnostics).flatMap((item) => {
    if (asPlainString(item) === "*") {
      diagnostics.invalid(
        "Invalid ignore_changes wildcard",
        "To ignore everything, write ignore_changes = all.",
        item.range,
      );
      return [];
    }
    const traversal = asTraversal(unquoted(item, "references", diagnostics));
    if (traversal) return [[traversal.root, ...pathOf(traversal.steps)]];
    const detail = 'ignore_changes takes the resource\'s own attributes, such as tags or tags["Name"].';
    diagnostics.invalid("Invalid expression", detail, item.range);
    return [];
  });
}

function readTriggers(attribute: Attribute | undefined, diagnostics: Diagnostics): Expression[] {
  return (attribute ? asList(attribute.expression, diagnostics) : []).map(nativeForm).filter((expression) => {
    const others = referencesIn(expression).filter(
      (to) => !(to.kind === "count" && to.name === "index") && !(to.kind === "each" && to.name === "key"),
    );
    const [subject] = others;
    if (others.length === 1 && subject?.kind === "resource" && subject.resource.mode === "managed") return true;
    diagnostics.invalid(
      "Invalid replace_triggered_by expression",
      "Each item names one managed resource, or an instance or attribute of it. An index may use count.index or each.key.",
      expression.range,
    );
    return false;
  });
}

/** One with references is evaluated when a plan would delete the object. */
function readPreventDestroy(lifecycle: Content, key: string, problems: ConfigProblems): Expression | undefined {
  const attribute = lifecycle.attributes.get("prevent_destroy");
  if (!attribute) return undefined;
  const { expression } = attribute;
  if (referencesIn(expression).length > 0) return expression;
  const [value, cause] = problems.attempt(() => readBool(attribute, problems));
  if (!cause) return { kind: "literal", value: boolValue(value === true), range: expression.range };
  problems.unreadable.push({ mightHold: PREVENT_DESTROY, resource: key, cause });
  return expression;
}

function readActionTriggers(lifecycle: Content, key: string, problems: ConfigProblems): ActionTrigger[] {
  return blocksOf(lifecycle, "action_trigger").map((block) => {
    const [trigger, cause] = problems.attempt(() => readActionTrigger(block, problems));
    if (cause) problems.suspectAction(block.extent, cause, key);
    return trigger;
  });
}

function readLifecycle(
  parts: Parts,
  content: Content,
  mode: ResourceMode,
  key: string,
  problems: ConfigProblems,
): Content {
  const [body, duplicate] = problems.attempt(() => lifecycleOf(parts, content, problems));
  if (duplicate) {
    for (const { extent } of blocksOf(content, "lifecycle").slice(1)) problems.suspect(extent, duplicate, key);
  }
  if (!body) return NO_CONTENT;

  const [lifecycle, cause] = problems.attempt(() => body.content(LIFECYCLE, problems));
  const meansProtection = (name: string): boolean =>
    !LIFECYCLE.attributes?.includes(name) && (/prevent|protect/i.test(name) || !!didYouMean(name, ["prevent_destroy"]));
  if (cause && [...body.survey().attributes.keys()].some(meansProtection)) {
    problems.unreadable.push({ mightHold: PREVENT_DESTROY, resource: key, cause });
  }
  if (cause) for (const { extent } of blocksOf(content, "lifecycle")) problems.suspectAction(extent, cause, key);
  if (mode === "managed") return lifecycle;
  const triggers = blocksOf(lifecycle, "action_trigger").map(({ type, typeRange }) => ({
    name: type,
    nameRange: typeRange,
  }));
  const attributes = [...lifecycle.attributes.values()].filter(({ name }) => MANAGED_ONLY.includes(name));
  for (const { name, nameRange } of [...attributes, ...triggers]) {
    problems.invalid(
      `Invalid ${mode} resource lifecycle argument`,
      `"${name}" is only for managed resources.`,
      nameRange,
    );
  }
  return lifecycle;
}

/** With an invalid name, state has the objects under another name, so what the block holds may concern any of them. */
function readTypeAndName(block: Block, problems: ConfigProblems): readonly [string, string] {
  const [labels, invalid] = problems.attempt(
    () =>
      [readLabel(block, 0, "resource type name", problems), readLabel(block, 1, "resource name", problems)] as const,
  );
  if (invalid) problems.suspect(block.extent, invalid);
  return labels;
}

export function readResource(parts: Parts, mode: ResourceMode, problems: ConfigProblems, check?: string): Resource {
  const [block] = parts;
  const [type, name] = readTypeAndName(block, problems);
  const key = formatResourceName({ mode, type, name });
  const [content, mislabelled] = problems.attempt(() => bodyOf(parts).partialContent(SCHEMAS[mode], problems));
  if (mislabelled) for (const { extent } of parts) problems.suspect(extent, mislabelled, key);
  refuseReserved(content, RESERVED_BLOCKS[mode], block.type, problems);
  soleBlock(content, "connection", problems);

  const lifecycle = readLifecycle(parts, content, mode, key, problems);
  const repetition = readRepetition(content, lifecycle, problems);
  if (check !== undefined && (repetition || lifecycle !== NO_CONTENT)) {
    const detail = "A data block inside a check takes neither count, for_each nor a lifecycle block.";
    problems.invalid("Invalid data block in check", detail, repetition?.expression.range ?? block.range);
  }
  const body = ownBody(content, problems);
  const managed = mode === "managed" ? lifecycle : NO_CONTENT;
  if (mode === "managed") suspectMisplaced(block, content.remainder, key, problems);
  return {
    mode,
    type,
    name,
    range: block.range,
    body,
    repetition,
    provider: readProviderOf(type, content, problems),
    dependsOn: readDependsOn(content, problems),
    createBeforeDestroy: readBool(managed.attributes.get("create_before_destroy"), problems),
    destroy: problems.vital(PROTECTION, () => readBool(managed.attributes.get("destroy"), problems), key),
    preventDestroy: readPreventDestroy(managed, key, problems),
    ignoreChanges: readIgnoreChanges(managed.attributes.get("ignore_changes"), problems),
    replaceTriggeredBy: readTriggers(managed.attributes.get("replace_triggered_by"), problems),
    preconditions: readConditions(lifecycle, "precondition", problems),
    postconditions: readConditions(lifecycle, "postcondition", problems),
    provisioners: mode === "managed" ? readProvisioners(content, problems, key) : [],
    actionTriggers: readActionTriggers(managed, key, problems),
    check,
  };
}
