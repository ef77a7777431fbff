// A provider's own acceptance tests start it themselves, and have the engine attach to it run after run.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, test } from "vitest";
import { engineEnv, mirror } from "../support/tools.js";
import { Twins } from "./twins.js";

test("both engines work through one running provider, and leave it running", async () => {
  const twins = new Twins();
  const folder = join(mirror, "registry.opentofu.org/hashicorp/null");
  const file = readdirSync(folder, { recursive: true, encoding: "utf8" }).find((name) =>
    name.includes("provider-null"),
  );
  const env = { ...engineEnv(twins.root), TMPDIR: twins.root };
  const provider = spawn(join(folder, String(file)), ["-debug"], { env, stdio: ["ignore", "pipe", "ignore"] });
  try {
    for await (const line of createInterface({ input: provider.stdout })) {
      const [, announced] = /TF_REATTACH_PROVIDERS='(.*)'/.exec(line) ?? [];
      if (!announced) continue;
      const [place] = Object.values(JSON.parse(announced));
      twins.env.TF_REATTACH_PROVIDERS = JSON.stringify({ "registry.opentofu.org/hashicorp/null": place });
      break;
    }
    twins.write("main.tf", 'resource "null_resource" "a" {\n  triggers = { a = "b" }\n}\n');
    twins.both(["init"], 0);
    expect([twins.apply([]), twins.apply(["-destroy"])]).toEqual(["applied", "applied"]);
    expect(twins.found).toEqual([]);
  } finally {
    provider.kill("SIGKILL");
    await once(provider, "exit");
    twins.close();
  }
});
