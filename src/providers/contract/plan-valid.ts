import { identical } from "../../values/equality.js";
import { isWhollyKnown, keyedChildren } from "../../values/inspect.js";
import { elementAt } from "../../values/path.js";
import { holdsOne, type AttributeSchema, type BlockSchema, type Nested } from "../../values/schema.js";
import { widthOf } from "../../values/summary.js";
import { isSequence, nullValue, type Value } from "../../values/value.js";
import { partOf, partsOf, stepTo } from "./parts.js";
import { eitherMarked, Violations } from "./violations.js";

const NULL = nullValue();

/** Each way in which a provider's plan departs from the configuration further than it may. */
export function assertPlanValid(block: BlockSchema, prior: Value, config: Value, planned: Value): string[] {
  const findings = new Violations();
  checkObject(block, prior, config, planned, findings);
  return findings.messages;
}

/** False when there is nothing inside to compare. */
function checkPresence(config: Value, planned: Value, findings: Violations): boolean {
  if (config.kind === "null") {
    if (planned.kind !== "null") findings.add("is planned, though the configuration has none");
  } else if (planned.kind === "null") findings.add("is configured, but missing from the plan");
  else if (planned.kind === "unknown") {
    if (config.kind !== "unknown") findings.add("is configured, but planned as unknown");
  } else if (config.kind === "unknown") findings.add("is planned, though its configuration is not known yet");
  else return true;
  return false;
}

function checkObject(block: BlockSchema, prior: Value, config: Value, planned: Value, findings: Violations): void {
  if (!checkPresence(config, planned, findings)) return;
  for (const [name, { type, attribute, nested }] of partsOf(block)) {
    const configured = partOf(config, name, type);
    const after = partOf(planned, name, type);
    if (identical(configured, after)) continue;
    const before = partOf(prior, name, type);
    if (attribute && mayDiffer(attribute, before, configured, after)) continue;
    findings.enter(name, attribute?.sensitive === true || eitherMarked(configured, after));
    if (nested) checkNested(nested, !attribute, before, configured, after, findings);
    else if (configured.kind === "null") findings.add("is given a value, though it is neither configured nor computed");
    else findings.add("is planned with a value that is neither the configured nor the prior one");
    findings.leave();
  }
}

function mayDiffer(
  { computed, optional, writeOnly }: AttributeSchema,
  prior: Value,
  config: Value,
  planned: Value,
): boolean {
  if (computed && (!optional || config.kind === "null")) return true;
  if (planned.kind === "null") return writeOnly === true;
  // Keeping the prior value is how a provider says that the configured one means the same.
  return config.kind !== "null" && identical(prior, planned);
}

function checkNested(
  nested: Nested,
  isBlock: boolean,
  prior: Value,
  config: Value,
  planned: Value,
  findings: Violations,
): void {
  if (holdsOne(nested.nesting)) return checkObject(nested.block, prior, config, planned, findings);
  const noBlocksConfigured = isBlock && config.kind === "null" && planned.kind !== "unknown";
  if (!noBlocksConfigured && !checkPresence(config, planned, findings)) return;
  if (nested.nesting === "set") return checkSet(isBlock, config, planned, findings);
  if (widthOf(config) !== widthOf(planned)) return reportSize(config, planned, findings);
  for (const [position, after] of keyedChildren(planned)) {
    const configured = elementAt(config, position);
    findings.enter(stepTo(position), after.marks !== 0);
    checkObject(nested.block, elementAt(prior, position) ?? NULL, configured ?? NULL, after, findings);
    findings.leave();
  }
}

/** Elements cannot be paired up, and those that hold unknowns may yet turn out to be the same. */
function checkSet(isBlock: boolean, config: Value, planned: Value, findings: Violations): void {
  if (isBlock) {
    const vague = isSequence(planned) && planned.items.some(({ kind }) => kind === "unknown");
    if (vague) findings.add("holds a block that is unknown as a whole");
    return;
  }
  const fewest = (set: Value): number => (isWhollyKnown(set) ? widthOf(set) : Math.min(1, widthOf(set)));
  if (fewest(config) > widthOf(planned) || fewest(planned) > widthOf(config)) reportSize(config, planned, findings);
}

function reportSize(config: Value, planned: Value, findings: Violations): void {
  findings.add(`has ${widthOf(config)} in the configuration, but ${widthOf(planned)} in the plan`);
}
