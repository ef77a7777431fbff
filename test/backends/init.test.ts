import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { init, initAll, pushState } from "../../src/commands.js";
import { initBackend } from "../../src/commands/setup/init-backend.js";
import { keysOf, scratch, stateText } from "../state/support.js";
import { terraform } from "../support/tools.js";
import { startStateServer } from "./state-server.js";

const local = (settings: string) => `terraform {\n backend "local" {\n${settings}\n}\n}\n`;
const HTTP = 'terraform {\n backend "http" {\n retry_max = 0\n}\n}\n';
const yes = async () => true;

test("a backend that is new, changed or removed asks for init, save where a destroy can do without", async () => {
  const stack = scratch({ "main.tf": local('path = "one"'), one: stateText("a.one") });
  await expect(stack.session()).rejects.toThrow("has not been initialized");
  await (await stack.session({ config: "needed" })).close();
  expect(await stack.tofu("state", "list")).toBe("a.one\n");
  for (const config of [local('path = "two"'), local("")]) {
    stack.write("main.tf", config);
    await expect(stack.session({ config: "needed" })).rejects.toThrow("has changed");
  }
  stack.write("main.tf", "");
  await expect(stack.session()).rejects.toThrow("no longer in the configuration");
  expect(keysOf((await stack.session({ config: "needed" })).state)).toEqual(["a.one"]);
});

test.each([
  [
    { "main.tf": local('path = "one"'), "terraform.tfstate": stateText("a.one") },
    "local state that has not been moved",
  ],
  [{ "main.tf": 'terraform {\n backend "etcd" {}\n}' }, 'no backend "etcd"'],
  [{ "main.tf": local('path = "one') }, "cannot be read"],
  [{ "main.tf": local('path = sensitive("one")') }, "sensitive"],
  [{ "main.tf": HTTP }, "TF_HTTP_ADDRESS"],
  [{ ".terraform/terraform.tfstate": "{" }, "Unreadable backend record"],
])("a destroy does not guess its backend: %#", async (files, message) => {
  await expect(scratch(files).session({ config: "needed" })).rejects.toThrow(message);
});

test("a record and a selected workspace with a byte order mark and CRLF are read", async () => {
  const stack = scratch({
    "main.tf": local('workspace_dir = "spaces"'),
    "spaces/dev/terraform.tfstate": stateText("a.dev"),
  });
  await initBackend(stack.stack(), {});
  const record = ".terraform/terraform.tfstate";
  stack.write(record, `\ufeff${stack.read(record).replaceAll("\n", "\r\n")}`);
  stack.write(".terraform/environment", "\ufeffdev\r\n");
  expect(await stack.keys()).toEqual(["a.dev"]);
});

test("partial settings work in both directions, and from Terraform, whose schema differs", async () => {
  const server = await startStateServer();
  server.state = stateText("a.remote");
  const stack = scratch({ "main.tf": HTTP, "settings.hcl": `address = "${server.url}"\nusername = "early"` });
  await initBackend(stack.stack(), { backendConfig: ["settings.hcl", "username=late", 'headers={a="b"}'] });
  expect(await stack.tofu("state", "list")).toBe("a.remote\n");
  expect(server.requests.at(-1)?.headers).toMatchObject({ authorization: `Basic ${btoa("late:")}`, a: "b" });
  const recorded = stack.read(".terraform/terraform.tfstate");
  await initBackend(stack.stack(), {});
  expect(stack.read(".terraform/terraform.tfstate")).toBe(recorded);
  await expect(initBackend(stack.stack(), { backendConfig: ["adress=x"] })).rejects.toThrow('"adress"');

  expect((await stack.run(terraform, "init", "-reconfigure", "-backend-config=settings.hcl")).code).toBe(0);
  expect(await stack.keys()).toEqual(["a.remote"]);
});

test("migration copies every workspace, after asking", async () => {
  const stack = scratch({
    "main.tf": local('path = "one"\n workspace_dir = "spaces"'),
    "terraform.tfstate": stateText("a.main"),
    "terraform.tfstate.d/dev/terraform.tfstate": stateText("a.dev"),
  });
  await expect(initBackend(stack.stack(), {})).rejects.toThrow("-force-copy");
  expect(existsSync(stack.path(".terraform/terraform.tfstate"))).toBe(false);
  await initBackend(stack.stack(), { confirm: yes });
  expect([await stack.keys(), await stack.keys({ workspace: "dev" })]).toEqual([["a.main"], ["a.dev"]]);
  expect(JSON.parse(stack.read("one")).lineage).toBe("test-lineage");
});

test("a change of backend needs -migrate-state or -reconfigure, and state can come back", async () => {
  const server = await startStateServer();
  const stack = scratch({ "main.tf": `terraform {\n${server.block()}\n}`, "terraform.tfstate": stateText("a.main") });
  await initBackend(stack.stack(), { confirm: yes });
  expect(await stack.tofu("state", "list")).toBe("a.main\n");
  expect(stack.read("terraform.tfstate.backup")).toBe(stateText("a.main"));
  expect(await stack.keys({ statePath: "terraform.tfstate" })).toEqual([]);

  stack.write("main.tf", "");
  await expect(initBackend(stack.stack(), { confirm: yes })).rejects.toThrow("configuration changed");
  await initBackend(stack.stack(), { migrateState: true, confirm: yes });
  expect([await stack.keys(), server.lock]).toEqual([["a.main"], undefined]);

  stack.write("main.tf", local('path = "fresh"'));
  await initBackend(stack.stack(), { reconfigure: true });
  expect(await stack.keys()).toEqual([]);
});

test("a fresh checkout can push over a damaged remote state", async () => {
  const server = await startStateServer();
  server.state = '{"version":4,"resou';
  const stack = scratch({ "main.tf": HTTP }, { TF_HTTP_ADDRESS: server.url });
  expect((await init(stack.options)).diagnostics).toMatchObject([{ code: "unreadable-state" }]);
  const content = Buffer.from(stateText("a.sound"));
  expect((await pushState({ ...stack.options, name: "sound", content, force: true })).ok).toBe(true);
  expect(await stack.keys()).toEqual(["a.sound"]);
});

test.each([
  ["a block and other workspaces", local(""), "other", ["warning"]],
  ["a block and only the default", local(""), undefined, ["warning"]],
  ["no block", "locals {}", "other", ["warning"]],
  ["a block and that workspace", local(""), "dev", []],
])("init in a selected workspace, with %s", async (_, config, existing, severities) => {
  const stack = scratch({ "main.tf": config, ".terraform/environment": "dev" });
  if (existing) stack.write(`terraform.tfstate.d/${existing}/terraform.tfstate`, "");
  const { diagnostics } = await init(stack.options);
  expect(diagnostics).toMatchObject(severities.map((severity) => ({ severity, code: "workspace-missing" })));
  expect([stack.read(".terraform/environment"), (await initAll(stack.options)).ok]).toEqual(["dev", true]);
});
