// The blocks that say what became of an address: moved, removed and import.
import type { Target } from "../../addresses/target.js";
import type { Diagnostics } from "../../base/diagnostic.js";
import type { Expression } from "../../hcl/ast.js";
import type { Block, BodySchema, Content } from "../../hcl/body.js";
import { targetFromExpression } from "../../lang/parse-address.js";
import type { Import, ImportTarget, Moved, Removed } from "../model.js";
import { asDottedName, readBool, readProviderReference, soleBlock } from "./arguments.js";
import { readProvisioners } from "./provisioners.js";
import type { ConfigProblems } from "./unreadable.js";

const REMOVED: BodySchema = { required: ["from"], blocks: { lifecycle: [], provisioner: ["type"], connection: [] } };
const IMPORT: BodySchema = { required: ["to"], attributes: ["id", "identity", "for_each", "provider"] };

function readTarget({ attributes }: Content, name: string, diagnostics: Diagnostics): Target | undefined {
  const attribute = attributes.get(name);
  return attribute && targetFromExpression(attribute.expression, diagnostics);
}

export function readMoved({ body, range }: Block, diagnostics: Diagnostics): Moved | undefined {
  const content = body.content({ required: ["from", "to"] }, diagnostics);
  const [from, to] = [readTarget(content, "from", diagnostics), readTarget(content, "to", diagnostics)];
  if (!from || !to) return undefined;
  if (from.resource?.mode === "ephemeral" || to.resource?.mode === "ephemeral") {
    diagnostics.invalid(
      'Invalid "moved" address',
      "An ephemeral resource is not in state, so it cannot be moved.",
      range,
    );
  } else if (!from.resource !== !to.resource) {
    diagnostics.invalid('Invalid "moved" addresses', '"from" and "to" must be two resources or two modules.', range);
  } else return { from, to, range };
  return undefined;
}

export function readRemoved({ body, range }: Block, problems: ConfigProblems): Removed | undefined {
  const content = body.content(REMOVED, problems);
  const from = readTarget(content, "from", problems);
  const lifecycle = soleBlock(content, "lifecycle", problems)?.body.content({ attributes: ["destroy"] }, problems);
  const written = lifecycle?.attributes.get("destroy");
  const destroy = readBool(written, problems) ?? false;
  const provisioners = readProvisioners(content, problems);
  if (!from) return undefined;

  const refuse = (detail: string): undefined => void problems.invalid('Invalid "removed" block', detail, range);
  if (from.key !== undefined || from.module.some(({ key }) => key !== undefined)) {
    return refuse('"from" names a resource or module with all its instances, so it takes no key.');
  }
  if (from.resource && from.resource.mode !== "managed") return refuse("Only managed resources need a removed block.");
  if (!from.resource && provisioners.length > 0)
    return refuse("A provisioner needs a resource to run for, not a module.");
  if (provisioners.some(({ when }) => when !== "destroy")) return refuse("Its provisioners must have when = destroy.");
  if (!written) {
    const detail =
      "Without lifecycle { destroy = ... } the objects are forgotten and left alive, as in OpenTofu; " +
      "Terraform would delete them. Say which is meant.";
    problems.warn("invalid-configuration", "Missing lifecycle from the removed block", detail, range);
  } else if (!destroy && provisioners.length > 0) {
    problems.warn(
      "invalid-configuration",
      "Removed block provisioners will not be executed",
      "With destroy = false nothing is deleted.",
      range,
    );
  }
  return { from, destroy, provisioners, range };
}

type NamedStep = { name: string; key?: Expression };

/** `a.b[x].c` as names, each with the key after it. */
export function namedSteps(expression: Expression): NamedStep[] | undefined {
  const dotted = asDottedName(expression);
  if (!dotted) return undefined;
  let last: NamedStep = { name: dotted.root };
  const names = [last];
  for (const step of dotted.steps) {
    if (step.kind === "attribute") names.push((last = { name: step.name }));
    else if (step.kind === "splat" || last.key) return undefined;
    else last.key = step.kind === "index" ? step.key : { kind: "literal", value: step.key, range: step.range };
  }
  return names;
}

function readImportTarget(expression: Expression, diagnostics: Diagnostics): ImportTarget | undefined {
  const steps = namedSteps(expression) ?? [];
  const module: NamedStep[] = [];
  while (steps[0]?.name === "module" && !steps[0].key) module.push(...steps.splice(0, 2).slice(1));
  if (steps.length === 3 && steps[0]?.name === "resource") steps.shift();
  const [type, name, extra] = steps;
  if (type && name && !type.key && !extra && type.name !== "data") return { module, type: type.name, ...name };
  const detail = '"to" must be the address of one instance of a managed resource, such as aws_vpc.main.';
  diagnostics.invalid("Invalid import address expression", detail, expression.range);
  return undefined;
}

export function readImport({ body, range }: Block, diagnostics: Diagnostics): Import | undefined {
  const { attributes } = body.content(IMPORT, diagnostics);
  const [target, id, identity, forEach, provider] = ["to", "id", "identity", "for_each", "provider"].map(
    (name) => attributes.get(name)?.expression,
  );
  const to = target && readImportTarget(target, diagnostics);
  if (!id === !identity) {
    diagnostics.invalid(
      id ? "Invalid import block" : "Missing required argument",
      'Set either "id" or "identity".',
      range,
    );
    return undefined;
  }
  if (provider && to && to.module.length > 0) {
    const detail =
      "A resource in a module gets its provider from that module. Pass it in the module block's providers.";
    diagnostics.invalid("Invalid import provider argument", detail, provider.range);
  }
  return to && { to, id, identity, forEach, provider: provider && readProviderReference(provider, diagnostics), range };
}
