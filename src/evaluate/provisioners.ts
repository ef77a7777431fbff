import { fail, type Diagnostic } from "../base/diagnostic.js";
import { throwErrors } from "../base/errors.js";
import { encloses } from "../base/source.js";
import { ONLY_SSH } from "../config/blocks/provisioners.js";
import type { Provisioner } from "../config/model.js";
import type { Body } from "../hcl/body.js";
import { mergeBodies } from "../hcl/merge.js";
import { CONNECTION_SCHEMA, CONNECTION_SECRETS, PROVISIONERS } from "../providers/provisioners/table.js";
import { withoutLiterals } from "../secrets/source-text.js";
import { entryOf, textIn, type Value } from "../values/value.js";
import { valueOf, type ModuleInstance } from "./module-instance.js";
import type { Bindings } from "./scope.js";

export type ProvisionerSettings = Readonly<{ config: Value; connection?: Value }>;

/** A key or a password need not be marked as sensitive, and a function that fails quotes its argument. */
function discreet(error: Diagnostic, connections: readonly Body[]): Diagnostic {
  const { range: at, code, detail } = error;
  const attributes = connections.flatMap((body) => [...body.survey().attributes.values()]);
  const faulty = at && attributes.find(({ range }) => encloses(range, at));
  if (!faulty) return error;
  const quotesSecret = code === "invalid-expression" && CONNECTION_SECRETS.includes(faulty.name);
  return withoutLiterals({ ...error, detail: quotesSecret ? detail.replace(/(?<=: .*)".*"/s, "(hidden)") : detail });
}

/** A provisioner's own `connection` block adds to that of its resource. */
async function connectionOf(
  { connections, range }: Provisioner,
  module: ModuleInstance,
  bindings: Bindings,
): Promise<Value | undefined> {
  const [first, second] = connections;
  if (!first) return undefined;
  const { value: connection, errors } = await module.decode(
    second ? mergeBodies(first, second) : first,
    CONNECTION_SCHEMA,
    bindings,
  );
  throwErrors(errors.map((error) => discreet(error, connections)));
  if (entryOf(connection, "host")?.kind === "null")
    fail("invalid-configuration", "Missing required argument", 'A connection needs "host".', range);
  if ((textIn(entryOf(connection, "type")) || "ssh") !== "ssh")
    fail("unsupported", "Unsupported connection", ONLY_SSH, range);
  return connection;
}

/** Checks what can be checked while some values are unknown. */
export async function provisionerSettings(
  provisioner: Provisioner,
  module: ModuleInstance,
  bindings: Bindings,
): Promise<ProvisionerSettings> {
  const { type, body, range } = provisioner;
  const { schema, oneOf, connects } = PROVISIONERS[type];
  const config = valueOf(await module.decode(body, schema, bindings));
  const given = (oneOf ?? []).map((name) => entryOf(config, name)?.kind).filter((kind) => kind !== "null");
  if (oneOf && (given.length === 0 || given.filter((kind) => kind !== "unknown").length > 1)) {
    const detail = `The ${type} provisioner takes exactly one of: ${oneOf.join(", ")}.`;
    fail("invalid-configuration", "Invalid provisioner configuration", detail, range);
  }
  return { config, connection: connects ? await connectionOf(provisioner, module, bindings) : undefined };
}
