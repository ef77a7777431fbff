// `query`, on the built-in provider with a listing added.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { HOST } from "../../src/api.js";
import { query, validate } from "../../src/commands.js";
import { apply, plan } from "../../src/index.js";
import { importData } from "../../src/providers/built-in/data.js";
import { BUILT_IN_SCHEMA, BuiltInProvider } from "../../src/providers/built-in/provider.js";
import { queryMessages, renderQuery } from "../../src/render/query.js";
import { systemHost } from "../../src/run/host.js";
import { toPlain } from "../../src/values/plain.js";
import { blockSchema } from "../../src/values/schema.js";
import { STRING } from "../../src/values/types.js";
import { actions, initialised, stateOf, write } from "./in-process.js";

const having = (name: string) => ({
  version: 0,
  block: blockSchema({ attributes: { [name]: { type: STRING, required: true } } }),
});
const schema = { ...BUILT_IN_SCHEMA, list: () => having("prefix"), identity: () => having("id") };

class Listing extends BuiltInProvider {
  validateList = async () => ({ diagnostics: [] });
  list = async ({ config, withObjects, limit }) => ({
    diagnostics: [],
    objects: [1, 2].slice(0, limit).map((number) => {
      const id = `${toPlain(config).prefix}${number}`;
      const identity = { json: JSON.stringify({ id }), schemaVersion: 0 };
      return { identity, displayName: `the ${id}`, value: withObjects ? importData(id) : undefined };
    }),
  });
  import = async (type, { identity }) => ({
    diagnostics: [],
    objects: [{ type, value: importData(toPlain(identity).id) }],
  });
}

const openCatalog = (options) => ({
  ...systemHost.openCatalog(options),
  schema: async () => schema,
  start: async () => new Listing(options.readRemoteState, schema),
});

const list = (name: string, prefix: string, more = "") =>
  `list "terraform_data" "${name}" {\n provider = terraform\n${more}\n config {\n prefix = ${prefix}\n}\n}\n`;

test("lists feed each other, and what they find is imported from the blocks that are generated", async () => {
  const each = "for_each = toset(list.terraform_data.top.data[*].identity.id)\nlimit = 1";
  const files = {
    "main.tf": "",
    "find.tfquery.hcl":
      'variable "prefix" {}\n' +
      list("top", "var.prefix") +
      list("under", '"${each.key}-"', each) +
      list("twice", "var.prefix"),
  };
  const stack = { ...(await initialised(files)), [HOST]: { ...systemHost, openCatalog } };
  const { lists, diagnostics } = await query({ ...stack, variables: { prefix: "a" }, generateConfigOut: "found.tf" });
  expect(diagnostics.map(({ code }) => code)).toEqual(["limit-exceeded", "limit-exceeded"]);
  expect(await validate({ ...stack, query: true })).toEqual({ ok: true, diagnostics: [] });
  expect([...renderQuery(lists)].at(-1)).toBe('list.terraform_data.under["a2"]   id=a2-1   the a2-1\n');
  expect([...queryMessages(lists)][1].fields.list_resource_found.import_config).toContain("terraform_data.top_0");
  expect(readFileSync(join(stack.dir, "found.tf"), "utf8")).not.toContain("twice");

  expect(await apply(stack)).toMatchObject({ ok: true, diagnostics: [] });
  expect(stateOf(stack).resources.map(({ instances }) => instances[0].attributes.id)).toEqual([
    "a1",
    "a2",
    "a1-1",
    "a2-1",
  ]);
  expect(actions(await plan(stack))).toEqual([]);

  write(stack, { "find.tfquery.hcl": list("loop", "list.terraform_data.loop.data[0].display_name") });
  expect((await query(stack)).diagnostics).toMatchObject([{ code: "cycle" }]);
  expect((await validate(stack)).ok).toBe(true);
  expect((await validate({ ...stack, query: true })).diagnostics).toMatchObject([{ code: "cycle" }]);
});
