// What must hold between rewild and OpenTofu on every backend.
import { existsSync, rmSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { newLockInfo } from "../../src/backends/lock.js";
import { initBackend } from "../../src/commands/setup/init-backend.js";
import { apply, reap } from "../../src/api.js";
import { forceUnlock, deleteWorkspace, listWorkspaces, newWorkspace, selectWorkspace } from "../../src/commands.js";
import { chooseBackend, withBackend } from "../../src/run/stack-backend.js";
import { object, PATIENT, scratch, textOf } from "../state/support.js";
import { tofu } from "../support/tools.js";
import { asBlock, openStore, type Place } from "./direct.js";

/** `block` goes inside `terraform { }`. Each call of a set-up must give a place that holds no state yet. */
export type BackendUnderTest = { block: string; env?: Record<string, string>; files?: Record<string, string> };

export type Abilities = { workspaces?: boolean; forceUnlock?: boolean; keepsTime?: boolean };

const RESOURCES = `
resource "terraform_data" "theirs" {
  provisioner "local-exec" {
    command = "touch holding; while test -f hold; do sleep 0.05; done"
  }
}`;

export function testInterop(
  setUp: () => BackendUnderTest | Promise<BackendUnderTest>,
  { workspaces = true, forceUnlock: canForce = true, keepsTime = true }: Abilities = {},
) {
  async function prepare() {
    const { block, env, files } = await setUp();
    return scratch({ ...files, "main.tf": `terraform {\n${block}\n}\n${RESOURCES}` }, env);
  }

  test("each engine accepts the other's init, and reads the state that the other wrote", async () => {
    const stack = await prepare();
    const record = () => JSON.parse(stack.read(".terraform/terraform.tfstate")).backend;
    await stack.tofu("init");
    await stack.tofu("apply", "-auto-approve");
    const session = await stack.session();
    expect([...session.state.objects.keys()]).toEqual(["terraform_data.theirs"]);
    session.record({ put: [object("terraform_data.ours")] });
    expect(await session.close()).toEqual([]);

    const theirs = record();
    rmSync(stack.path(".terraform/terraform.tfstate"));
    await initBackend(stack.stack(), {});
    expect([record().type, record().hash]).toEqual([theirs.type, theirs.hash]);
    expect(await stack.tofu("state", "list")).toBe("terraform_data.ours\nterraform_data.theirs\n");
  });

  test("OpenTofu is locked out while rewild holds the lock, even after a checkpoint", async () => {
    const stack = await prepare();
    await stack.tofu("init");
    const session = await stack.session({ checkpointDelayMs: 0 });
    const { serial } = session.state;
    session.record({ put: [object("terraform_data.ours")] });
    await expect.poll(() => session.state.serial, PATIENT).toBeGreaterThan(serial);
    const refused = await stack.run(tofu, "apply", "-auto-approve");
    expect([refused.code, /lock/i.test(refused.output), existsSync(stack.path("holding"))]).toEqual([1, true, false]);
    expect(await session.close()).toEqual([]);
    await stack.tofu("state", "rm", "terraform_data.ours");
  });

  test("rewild is locked out while OpenTofu holds the lock, and can wait for it", async () => {
    const stack = await prepare();
    await stack.tofu("init");
    stack.write("hold", "");
    const holder = stack.tofu("apply", "-auto-approve");
    const release = () => (rmSync(stack.path("hold"), { force: true }), holder);
    onTestFinished(async () => void (await release()));
    await expect.poll(() => existsSync(stack.path("holding")), PATIENT).toBe(true);
    await expect(stack.session()).rejects.toThrow("Error acquiring the state lock");
    const session = await stack.session({ lockTimeoutMs: PATIENT.timeout, onEvent: () => void release() });
    expect([...session.state.objects.keys()]).toEqual(["terraform_data.theirs"]);
  });

  if (canForce)
    test("either engine can force-unlock a lock that was left", async () => {
      const stack = await prepare();
      await stack.tofu("init");
      const opened = stack.stack();
      const unlockers = [
        // Judged by whether the lock is then free, since a request that an SDK repeats finds it gone and fails.
        (id: string) => stack.run(tofu, "force-unlock", "-force", id),
        async (id: string) => expect(textOf((await forceUnlock({ ...stack.options, id })).diagnostics)).toBe(""),
      ];
      for (const unlock of unlockers) {
        await withBackend(opened, await chooseBackend(opened), async (backend) => {
          expect(await (await backend.store(opened.workspace)).lock(newLockInfo("apply"))).toMatchObject({
            kind: "locked",
          });
          const refusal = await stack.session().then(String, String);
          await unlock(/ID: +(\S+)/.exec(refusal)![1]);
          expect(await (await stack.session()).close()).toEqual([]);
        });
      }
    });

  if (workspaces)
    test("each engine finds the other's workspaces", async () => {
      const stack = await prepare();
      await stack.tofu("init");
      await stack.tofu("workspace", "new", "theirs");
      await stack.tofu("apply", "-auto-approve");
      expect(textOf((await newWorkspace({ ...stack.options, name: "ours" })).diagnostics)).toBe("");
      expect(await stack.tofu("workspace", "list")).toContain("* ours");
      expect((await listWorkspaces(stack.options)).workspaces).toEqual(expect.arrayContaining(["ours", "theirs"]));
      await selectWorkspace({ ...stack.options, name: "theirs" });
      expect(await stack.keys()).toEqual(["terraform_data.theirs"]);
      expect(textOf((await deleteWorkspace({ ...stack.options, name: "ours" })).diagnostics)).toBe("");
      expect(await stack.tofu("workspace", "list")).not.toContain("ours");
    });

  if (workspaces)
    test("a workspace shows its age and its lock, and is reaped once it is free", async () => {
      const stack = await prepare();
      await initBackend(stack.stack(), {});
      await newWorkspace({ ...stack.options, name: "pr-1" });
      expect(textOf((await apply(stack.options)).diagnostics)).toBe("");
      const find = async () =>
        (await listWorkspaces({ ...stack.options, details: true })).details.find(({ name }) => name === "pr-1");
      const reaped = async (olderThanMs: number) =>
        (await reap({ ...stack.options, workspaces: ["pr-*"], olderThanMs, deleteWorkspace: true })).workspaces;

      expect(await reaped(3_600_000)).toMatchObject([{ status: keepsTime ? "young" : "failed" }]);
      const holder = await stack.session();
      expect(await find()).toMatchObject({ objects: 1, lock: { kind: "held" } });
      expect(await reaped(0)).toMatchObject([{ status: "locked" }]);
      await holder.close();
      expect(await reaped(keepsTime ? 1 : 0)).toMatchObject([{ status: "done", diagnostics: [], removed: true }]);
      expect(await find()).toBeUndefined();
    });
}

export function testLostLock(place: () => Place) {
  test("only its own id forces a lock, and its holder then knows that it is lost and can take it again", async () => {
    const where = place();
    const [holder, other] = [await openStore(where), await openStore(where)];
    const info = newLockInfo("apply");
    const attempt = await holder.lock(info);
    await expect(other.forceUnlock("12345")).rejects.toThrow("not 12345");
    expect(await holder.holdsLock()).toBe(true);
    await other.forceUnlock((attempt.kind === "locked" && attempt.id) || info.ID);
    expect(await other.lock(newLockInfo("apply"))).toMatchObject({ kind: "locked" });
    expect([await holder.holdsLock(), await other.holdsLock()]).toEqual([false, true]);
    await other.unlock();
    expect([(await holder.lock(info)).kind, await holder.holdsLock()]).toEqual(["locked", true]);
  });
}

/** All the shared tests, for a backend with workspaces and a lock that can be forced. */
export function testRemoteBackend(place: () => Place, abilities?: Abilities) {
  testInterop(() => asBlock(place()), abilities);
  testLostLock(place);
}
