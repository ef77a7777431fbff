import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadCliConfig } from "../../src/config/user/cli-config.js";
import { tokenFor } from "../../src/config/user/credentials.js";
import { scratch } from "./support.js";

test("the CLI configuration is read in its older dialect, and tokens come from each source in turn", async () => {
  const helper = ".terraform.d/plugins/terraform-credentials-vault";
  const dir = scratch({
    ".terraformrc": `plugin_cache_dir = "$HOME/cache" # comment
      credentials "a.example" { token = "file" }
      credentials_helper "vault" { args = ["from"] }
      provider_installation { dev_overrides { "x/y" = "/dev/y" } direct { exclude = ["x/*",] } }`,
    ".terraform.d/credentials.tfrc.json": '{"credentials": {"b.example": {"token": "login"}}}',
    [helper]: `#!/bin/sh\necho "{\\"token\\": \\"$*\\"}"`,
  });
  chmodSync(join(dir, helper), 0o755);
  const env = { HOME: dir, TF_TOKEN_c__d_example: "environment" };
  const config = loadCliConfig({ dir, env });
  expect(config).toMatchObject({ pluginCacheDir: join(dir, "cache"), methods: [{ kind: "direct", exclude: ["x/*"] }] });
  expect([...config.devOverrides]).toEqual([["registry.opentofu.org/x/y", "/dev/y"]]);
  const tokens = await Promise.all(["A", "b", "c-d", "e"].map((name) => tokenFor(`${name}.example`, config, env)));
  expect(tokens).toEqual(["file", "login", "environment", "from get e.example"]);
});

const inMethod = (text: string) => `provider_installation {\n direct { ${text} }\n}`;

test.each([
  ['credentials "a.example" {\n token = "hunter2\n}', "line 2: expected"],
  ['credentials "a.example" {\n token = ["hunter2"]\n}', 'line 2: "token" must be a string'],
  [inMethod('exclude = "a/*"'), 'line 2: "exclude" must be a list'],
  [inMethod('exlude = ["a/*"]'), 'line 2: "exlude" should be "exclude"'],
  [inMethod('exclude = ["a/b*"]'), 'line 2: "a/b*" is not a pattern'],
  [inMethod('download_retry_count = "many"'), 'line 2: "download_retry_count" must be a whole number'],
  [Buffer.from("\uFEFF# empty", "utf16le"), "line 1: expected UTF-8"],
])("an error in the CLI configuration names the line and shows no token: %s", (text, words) => {
  const dir = scratch({ ".tofurc": text });
  const read = () => loadCliConfig({ dir, env: { HOME: dir } });
  expect(read).toThrow(`.tofurc, ${words}`);
  expect(read).not.toThrow("hunter2");
});

test("a credentials helper whose answer is not JSON is an error that does not show it", async () => {
  const helper = ".terraform.d/plugins/terraform-credentials-a";
  const dir = scratch({ ".tofurc": 'credentials_helper "a" {}', [helper]: "#!/bin/sh\ncat\necho hunter2" });
  chmodSync(join(dir, helper), 0o755);
  const env = { HOME: dir, PATH: process.env.PATH };
  await expect(tokenFor("a.example", loadCliConfig({ dir, env }), env)).rejects.toThrow(/^(?!.*hunter2).*not a JSON/);
});

test("a block whose label is no host name is passed over with a warning", () => {
  const dir = scratch({
    ".tofurc": 'credentials "a.example" { token = "a" }\ncredentials "https://me:hunter2@b.example" { token = "b" }',
  });
  const { tokens, warnings } = loadCliConfig({ dir, env: { HOME: dir } });
  expect([...tokens]).toEqual([["a.example", "a"]]);
  expect(warnings.map(({ detail }) => detail)).toEqual([
    `${join(dir, ".tofurc")}, line 2: the block's label is not a host name, so it is passed over.`,
  ]);
});
