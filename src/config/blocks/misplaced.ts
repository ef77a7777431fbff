// Text that parses, but stands where it has no effect. The stock engines refuse it when they check a block against
// its provider's schema, which a destroy does not do.
import { configError } from "../../base/diagnostic.js";
import { textOf, type SourceRange } from "../../base/source.js";
import { didYouMean } from "../../base/suggest.js";
import type { Block, Body } from "../../hcl/body.js";
import { PREVENT_DESTROY, type ConfigProblems } from "./unreadable.js";

const TERRAFORM_PARTS = ["backend", "cloud", "encryption", "required_providers"];

/** A provider may have nested blocks of the same names, so more than the name must fit. */
function belongsAtTopLevel({ type, labels, body }: Block): boolean {
  switch (type) {
    case "resource":
      return labels.length === 2;
    case "provider":
    case "module":
      return labels.length === 1;
    case "moved":
    case "removed":
      return body.survey().attributes.has("from");
    case "terraform":
      return body.survey().blocks.some((inner) => TERRAFORM_PARTS.includes(inner.type));
    default:
      return false;
  }
}

/** When a missing brace is made up for at the end of the file, one block swallows those after it. */
export function suspectSwallowed({ body }: Block, problems: ConfigProblems): void {
  for (const inner of body.survey().blocks) {
    if (belongsAtTopLevel(inner)) {
      const detail = `A ${inner.type} block cannot stand inside another block. A closing brace may be missing before it.`;
      problems.suspect(inner.extent, configError("Misplaced block", detail, inner.range));
    }
    suspectSwallowed(inner, problems);
  }
}

function itemsOf(body: Body): Readonly<{ name: string; range: SourceRange; extent: SourceRange }>[] {
  const { attributes, blocks } = body.survey();
  return [
    ...[...attributes.values()].map(({ name, range }) => ({ name, range, extent: range })),
    // The label is that of a `dynamic` block.
    ...blocks.map(({ type, labels, range, extent }) => ({ name: labels[0] ?? type, range, extent })),
  ];
}

function suspectMisspeltLifecycle(body: Body, resource: string, problems: ConfigProblems): void {
  for (const { name, range, extent } of itemsOf(body)) {
    if (!textOf(extent).includes(PREVENT_DESTROY) || !didYouMean(name, ["lifecycle"])) continue;
    const detail = 'It must be written as lifecycle { ... }, with no "=".';
    problems.vital(PREVENT_DESTROY, () => problems.invalid("Invalid lifecycle block", detail, range), resource);
  }
}

/** It is no error as such, since a provider could have an argument of that name. */
function suspectStrayProtection(body: Body, resource: string, problems: ConfigProblems): void {
  const { attributes, blocks } = body.survey();
  const stray = attributes.get(PREVENT_DESTROY);
  if (stray && textOf(stray.expression.range) !== "false") {
    const detail = "It protects a resource only from a lifecycle block that stands directly in the resource.";
    const cause = configError("Misplaced prevent_destroy", detail, stray.range);
    problems.unreadable.push({ mightHold: PREVENT_DESTROY, resource, cause });
  }
  for (const block of blocks) suspectStrayProtection(block.body, resource, problems);
}

/** A trigger outside `lifecycle`, or inside one that is misspelt. */
function suspectStrayTrigger(body: Body, resource: string, problems: ConfigProblems): void {
  for (const { name, range, extent } of itemsOf(body)) {
    if (!textOf(extent).includes("_destroy") || !didYouMean(name, ["lifecycle", "action_trigger"])) continue;
    const detail = "It must be written as lifecycle { action_trigger { ... } }.";
    const cause = configError("Misplaced action_trigger", detail, range);
    problems.suspectAction(extent, cause, resource);
  }
}

/** `body` is what is left of a managed resource's block for its provider. */
export function suspectMisplaced(block: Block, body: Body, resource: string, problems: ConfigProblems): void {
  for (const { type, labels, range, extent } of body.survey().blocks) {
    if (labels.length === 0 || !didYouMean(type, ["provisioner"])) continue;
    const cause = configError(
      "Invalid provisioner block",
      'It must be written as provisioner "local-exec" { ... }.',
      range,
    );
    problems.suspect(extent, cause, resource);
  }
  suspectStrayTrigger(body, resource, problems);
  if (!textOf(block.extent).includes(PREVENT_DESTROY)) return;
  const before = problems.errorCount;
  suspectMisspeltLifecycle(body, resource, problems);
  if (problems.errorCount === before) suspectStrayProtection(body, resource, problems);
}
