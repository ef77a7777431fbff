import { beforeAll, describe, expect, test } from "vitest";
import { newLockInfo } from "../../src/backends/lock.js";
import { initBackend } from "../../src/commands/setup/init-backend.js";
import { listWorkspaces, newWorkspace } from "../../src/commands.js";
import { scratch, stateText } from "../state/support.js";
import { startCloud } from "../support/cloud-server.js";
import { servers } from "../support/servers.js";
import { attributes, openStore, readError, STAMP, STATE, unique, type Given } from "./direct.js";
import { testInterop, testLostLock } from "./interop.js";

const running = servers();
let cloud: Awaited<ReturnType<typeof startCloud>>;
beforeAll(async () => void (cloud = await startCloud(running, { organization: "acme", token: "right" })));

function setUp(header: string, workspaces: Given) {
  const block = `${header} {\n${attributes({ hostname: cloud.host, organization: "acme" })}workspaces {\n${attributes(workspaces)}}\n}`;
  const files = { "cli.tfrc": `disable_checkpoint = true\ncredentials "${cloud.host}" { token = "right" }` };
  return { block, files, env: { SSL_CERT_FILE: cloud.certFile, TF_CLI_CONFIG_FILE: "cli.tfrc" } };
}

function stackWith(workspaces: Given, more: Record<string, string> = {}) {
  const { block, files, env } = setUp("cloud", workspaces);
  return scratch({ ...files, ...more, "main.tf": `terraform {\n${block}\n}` }, env);
}

const place = (name: string, settings: Given = {}, env = {}) => ({
  type: "remote",
  settings: { hostname: cloud.host, organization: "acme", token: "right", workspaces: { name }, ...settings },
  env: { SSL_CERT_FILE: cloud.certFile, ...env },
});

describe("cloud, with a name", () => {
  testInterop(() => setUp("cloud", { name: cloud.add(unique()).name }), { workspaces: false });
});

describe("remote, with a prefix", () => {
  testInterop(() => setUp('backend "remote"', { prefix: cloud.add(`${unique()}-first`).name.replace("first", "") }));
});

testLostLock(() => place(cloud.add(unique()).name));

test("init creates and selects the named workspace, and brings the local state with its outputs", async () => {
  const name = unique();
  const state = { ...JSON.parse(stateText("terraform_data.ours")), outputs: { a: { value: "b", type: "string" } } };
  const stack = stackWith({ name }, { "terraform.tfstate": JSON.stringify(state) });
  await initBackend(stack.stack(), { confirm: async () => true });
  expect(await stack.tofu("state", "list")).toBe("terraform_data.ours\n");
  expect(cloud.workspaces.get(name)?.version?.outputs).toEqual({ a: { value: "b", type: "string", sensitive: false } });
});

test("a fresh checkout runs under the name that the cloud block gives", () => {
  expect(stackWith({ name: "production" }).stack().workspace).toBe("production");
});

test("of several earlier workspaces, the default one moves to the named workspace", async () => {
  const name = unique();
  const stack = stackWith(
    { name },
    { "old.tfstate": stateText("terraform_data.ours"), "terraform.tfstate.d/other/terraform.tfstate": "" },
  );
  const withCloud = stack.read("main.tf");
  stack.write("main.tf", 'terraform {\nbackend "local" { path = "old.tfstate" }\n}');
  await initBackend(stack.stack(), {});
  stack.write("main.tf", withCloud);
  await initBackend(stack.stack(), { migrateState: true, confirm: async () => true });
  expect(await stack.keys()).toEqual(["terraform_data.ours"]);
});

test("tags choose the workspaces, of which one must be selected", async () => {
  const [tag, ...names] = [unique(), `a${unique()}`, `b${unique()}`];
  const stack = stackWith({ tags: [tag] });
  await initBackend(stack.stack(), {});
  await expect(stack.session()).rejects.toThrow("No workspace selected");
  for (const name of names) await newWorkspace({ ...stack.options, name });
  expect((await listWorkspaces(stack.options)).workspaces).toEqual(names);
  expect(await stack.tofu("workspace", "list")).toContain(`  ${names[0]}\n* ${names[1]}`);
});

test("a workspace that runs remotely is not changed from here, unless that is forced", async () => {
  const { name } = cloud.add(unique(), { mode: "remote" });
  await expect((await openStore(place(name))).lock(newLockInfo("destroy"))).rejects.toThrow("Remote execution");
  const forced = await openStore(place(name, {}, { TF_FORCE_LOCAL_BACKEND: "1" }));
  expect(await forced.lock(newLockInfo("destroy"))).toMatchObject({ kind: "locked" });
});

test("what the token may not see is not an empty state", async () => {
  const { name } = cloud.add(unique(), { hidesState: true, lock: "" });
  await (await openStore(place(name))).write(STATE, STAMP);
  expect(await readError(place(name))).toContain("may not read");
  expect(await readError(place("absent"))).toContain("No such workspace");
  expect(await readError(place(name, { token: "wrong" }))).toContain("401");
  expect(await readError(place(name, { token: null }))).toContain("Required token");
});

test("a state version whose download is empty is not an empty state", async () => {
  const workspace = cloud.add(unique(), { lock: "" });
  await (await openStore(place(workspace.name))).write(STATE, STAMP);
  workspace.version!.state = Buffer.alloc(0);
  expect(await readError(place(workspace.name))).toContain("gave nothing for it");
});
