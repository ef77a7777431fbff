import type { Diagnostics } from "../../base/diagnostic.js";
import { suggestion } from "../../base/suggest.js";
import type { Attribute, Block, Body, BodySchema, Content } from "../../hcl/body.js";
import { asKeyword, asPlainString } from "../../hcl/static.js";
import { referencesInBody, type Reference } from "../../lang/references.js";
import type { Provisioner, ProvisionerType } from "../model.js";
import { blocksOf, ownBody, refuseReserved, soleBlock, unquoted } from "./arguments.js";
import { DESTROY_PROVISIONER, type ConfigProblems } from "./unreadable.js";

const TYPES: readonly ProvisionerType[] = ["local-exec", "remote-exec", "file"];

export const ONLY_SSH = 'rewild connects only over SSH, so "type" must be "ssh". WinRM is not supported.';

const PROVISIONER: BodySchema = {
  attributes: ["when", "on_failure"],
  blocks: { _: [], connection: [], lifecycle: [] },
};

function readKeyword<T extends string>(
  attribute: Attribute | undefined,
  choices: readonly [T, T],
  diagnostics: Diagnostics,
): T | undefined {
  if (!attribute) return undefined;
  const keyword = asKeyword(unquoted(attribute.expression, "keywords", diagnostics));
  const choice = choices.find((candidate) => candidate === keyword);
  if (!choice) {
    diagnostics.invalid(
      `Invalid "${attribute.name}" keyword`,
      `Write ${choices.join(" or ")}.`,
      attribute.expression.range,
    );
  }
  return choice;
}

function existsAtDestroy(reference: Reference): boolean {
  const { kind } = reference;
  return ["self", "count", "path", "terraform"].includes(kind) || (kind === "each" && reference.name === "key");
}

/** One that is computed is refused when it is evaluated. This finds it before a destroy starts. */
function refuseWinRm(connections: readonly Body[], problems: ConfigProblems): void {
  const type = connections.map((body) => body.survey().attributes.get("type")).findLast(Boolean);
  if (type && asPlainString(type.expression) === "winrm")
    problems.defer("Unsupported connection", ONLY_SSH, type.range);
}

function readProvisioner(
  block: Block,
  owner: Content,
  problems: ConfigProblems,
  resource: string | undefined,
): Provisioner | undefined {
  const [label = ""] = block.labels;
  const type = TYPES.find((known) => known === label);
  const content = block.body.partialContent(PROVISIONER, problems);
  const when =
    problems.vital(
      DESTROY_PROVISIONER,
      () => readKeyword(content.attributes.get("when"), ["create", "destroy"] as const, problems),
      resource,
    ) ?? "create";
  const connections = [owner, content]
    .flatMap((one) => blocksOf(one, "connection").slice(0, 1))
    .map(({ body }) => body);
  const used = type === "local-exec" ? [] : connections;
  const read = (): Omit<Provisioner, "type"> => {
    if (!type) {
      const detail = `There is no provisioner "${label}"; there are ${TYPES.join(", ")}.${suggestion(label, TYPES)}`;
      problems.defer("Unsupported provisioner", detail, block.range);
    }
    refuseWinRm(used, problems);
    soleBlock(content, "connection", problems);
    refuseReserved(content, ["lifecycle"], "provisioner", problems);
    const onFailure = readKeyword(content.attributes.get("on_failure"), ["fail", "continue"] as const, problems);
    return { when, connections, onFailure: onFailure ?? "fail", body: ownBody(content, problems), range: block.range };
  };
  const provisioner = when === "destroy" ? problems.vital(DESTROY_PROVISIONER, read, resource) : read();
  for (const reference of when === "destroy"
    ? [provisioner.body, ...used].flatMap((body) => referencesInBody(body))
    : []) {
    if (existsAtDestroy(reference)) continue;
    problems.invalid(
      "Invalid reference from destroy provisioner",
      "A destroy-time provisioner and its connection can refer only to self, count.index, each.key, path and terraform, since " +
        "anything else may be gone by then. Keep the value in the resource itself and read it from self.",
      reference.range,
    );
  }
  return type && { ...provisioner, type };
}

/** `resource` is the one that they belong to, where that is sure. */
export function readProvisioners(content: Content, problems: ConfigProblems, resource?: string): Provisioner[] {
  return blocksOf(content, "provisioner").flatMap((block) => readProvisioner(block, content, problems, resource) ?? []);
}
