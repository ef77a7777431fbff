import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { apply, destroy } from "../../src/api.js";
import { parseStateAddress } from "../../src/backends/address.js";
import { scratch } from "../state/support.js";
import { startStateServer } from "./state-server.js";

test.each([
  ["s3://states/env:/pr 1/a?b.tfstate", "s3", "default", { bucket: "states", key: "env:/pr 1/a?b.tfstate" }],
  ["gs://states/team/app/pr-1.tfstate", "gcs", "pr-1", { bucket: "states", prefix: "team/app" }],
  ["gs://states/default.tfstate", "gcs", "default", { prefix: "" }],
  ["azurerm://acme/states/a/b.tfstate", "azurerm", "default", { container_name: "states", key: "a/b.tfstate" }],
  ["https://acme.blob.core.windows.net/states/b", "azurerm", "default", { storage_account_name: "acme", key: "b" }],
  ["consul://host:8500/team/app", "consul", "default", { address: "host:8500", path: "team/app" }],
  ["postgres://ci@db/tf/pr-1?sslmode=disable", "pg", "pr-1", { conn_str: "postgres://ci@db/tf?sslmode=disable" }],
  ["postgres://db:5432/tf/team.states/pr.1", "pg", "pr.1", { schema_name: "team", table_name: "states" }],
  ["kubernetes://infra/app/pr-1", "kubernetes", "pr-1", { namespace: "infra", secret_suffix: "app" }],
  ["remote://host/acme/app-pr-1", "remote", "default", { organization: "acme", workspaces: { name: "app-pr-1" } }],
  ["../old/terraform.tfstate", "local", "default", { path: "../old/terraform.tfstate" }],
])("%s is a state of the %s backend", (text, type, workspace, settings) => {
  expect(parseStateAddress(text)).toMatchObject({ type, workspace, settings });
});

test.each([
  "s3://states",
  "ftp://host/hunter2",
  "gs://states/app",
  "https://ci:hunter2@host/a",
  "postgres://db/tf/a?password=hunter2",
])("%s is refused, and not repeated", (text) => {
  expect(() => parseStateAddress(text)).toThrow(/^Invalid state address(?![^]*hunter2)/);
});

const THING = 'resource "terraform_data" "a" {}';

test("a destroy in an empty folder locks the state at an address, and writes it back", async () => {
  const server = await startStateServer();
  const built = scratch({ "main.tf": THING });
  await apply(built.options);
  const stateAddress = /address\s*=\s*"(.*?)"/.exec(server.block(""))[1];
  const options = { ...scratch().options, stateAddress };
  expect((await destroy(options)).diagnostics).toMatchObject([{ code: "state-missing" }]);

  server.state = built.read("terraform.tfstate");
  const approve = async () => server.lock !== undefined;
  expect(await destroy({ ...options, approve })).toMatchObject({ ok: true, report: { counts: { deleted: 1 } } });
  expect([JSON.parse(server.state).resources, server.lock]).toEqual([[], undefined]);
});

test("-backend-config chooses the state for one run, and a slip in it is an error", async () => {
  const stack = scratch({ "main.tf": `terraform {\n backend "local" {}\n}\n${THING}` });
  const at = (path: string) => ({ ...stack.options, backendConfig: [`path=${path}`] });
  for (const path of ["one.tfstate", "two.tfstate"]) expect((await apply(at(path))).ok).toBe(true);
  expect((await destroy(at("tow.tfstate"))).diagnostics).toMatchObject([{ code: "state-missing" }]);
  expect((await destroy(at("two.tfstate"))).ok).toBe(true);
  expect([await stack.keys(at("one.tfstate")), await stack.keys(at("two.tfstate"))]).toEqual([
    ["terraform_data.a"],
    [],
  ]);
  expect(existsSync(stack.path(".terraform/terraform.tfstate"))).toBe(false);
});
