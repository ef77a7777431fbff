import { fail } from "../base/diagnostic.js";
import type { Provisioner } from "../config/model.js";
import { ONLY_SSH } from "../config/provisioners.js";
import { mergeBodies } from "../hcl/merge.js";
import { textOf } from "../providers/provisioners/provisioner.js";
import { CONNECTION_SCHEMA, PROVISIONERS } from "../providers/provisioners/table.js";
import { entryOf, type Value } from "../values/value.js";
import { valueOf, type ModuleInstance } from "./module-instance.js";
import type { Bindings } from "./scope.js";

export type ProvisionerSettings = Readonly<{ config: Value; connection?: Value }>;

/** A provisioner's own `connection` block adds to that of its resource. */
async function connectionOf(
  { connections, range }: Provisioner,
  module: ModuleInstance,
  bindings: Bindings,
): Promise<Value | undefined> {
  const [first, second] = connections;
  if (!first) return undefined;
  const connection = valueOf(
    await module.decode(second ? mergeBodies(first, second) : first, CONNECTION_SCHEMA, bindings),
  );
  if (entryOf(connection, "host")?.kind === "null")
    fail("invalid-configuration", "Missing required argument", 'A connection needs "host".', range);
  if ((textOf(entryOf(connection, "type")) || "ssh") !== "ssh")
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
