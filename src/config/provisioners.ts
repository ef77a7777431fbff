import type { Diagnostics } from "../base/diagnostic.js";
import { suggestion } from "../base/suggest.js";
import type { Attribute, Block, BodySchema, Content } from "../hcl/body.js";
import { asKeyword } from "../hcl/static.js";
import { referencesInBody, type Reference } from "../lang/references.js";
import { blocksOf, ownBody, refuseReserved, soleBlock, unquoted } from "./arguments.js";
import type { Provisioner } from "./model.js";
import { DESTROY_PROVISIONER, type ConfigProblems } from "./unreadable.js";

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
    diagnostics.error(
      "invalid-configuration",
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

function refuseType({ labels: [type = ""], range }: Block, findings: ConfigProblems): void {
  const detail = ["remote-exec", "file"].includes(type)
    ? `rewild does not run the "${type}" provisioner. Use "local-exec" with ssh or scp, or a stock engine.`
    : `There is no provisioner "${type}"; rewild runs only "local-exec".${suggestion(type, ["local-exec"])}`;
  findings.defer("Unsupported provisioner", detail, range);
}

function readProvisioner(
  block: Block,
  owner: Content,
  findings: ConfigProblems,
  resource: string | undefined,
): Provisioner | undefined {
  const [type = ""] = block.labels;
  const content = block.body.partialContent(PROVISIONER, findings);
  const when =
    findings.vital(
      DESTROY_PROVISIONER,
      () => readKeyword(content.attributes.get("when"), ["create", "destroy"] as const, findings),
      resource,
    ) ?? "create";
  const read = (): Provisioner => {
    if (type !== "local-exec") refuseType(block, findings);
    soleBlock(content, "connection", findings);
    refuseReserved(content, ["lifecycle"], "provisioner", findings);
    const onFailure = readKeyword(content.attributes.get("on_failure"), ["fail", "continue"] as const, findings);
    const connection = [owner, content]
      .flatMap((one) => blocksOf(one, "connection"))
      .flatMap(({ body }) => referencesInBody(body));
    return {
      type,
      when,
      connection,
      onFailure: onFailure ?? "fail",
      body: ownBody(content, findings),
      range: block.range,
    };
  };
  const provisioner = when === "destroy" ? findings.vital(DESTROY_PROVISIONER, read, resource) : read();
  for (const reference of when === "destroy" ? referencesInBody(provisioner.body) : []) {
    if (existsAtDestroy(reference)) continue;
    findings.error(
      "invalid-configuration",
      "Invalid reference from destroy provisioner",
      "A destroy-time provisioner can refer only to self, count.index, each.key, path and terraform, since " +
        "anything else may be gone by then. Keep the value in the resource itself and read it from self.",
      reference.range,
    );
  }
  return type === "local-exec" ? provisioner : undefined;
}

/** `resource` is the one that they belong to, where that is sure. */
export function readProvisioners(content: Content, findings: ConfigProblems, resource?: string): Provisioner[] {
  return blocksOf(content, "provisioner").flatMap((block) => readProvisioner(block, content, findings, resource) ?? []);
}
