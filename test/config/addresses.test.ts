import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadCliConfig } from "../../src/config/cli-config.js";
import { tokenFor } from "../../src/config/credentials.js";
import { formatModuleSource, parseModuleSource, withoutCredentials } from "../../src/config/module-source.js";
import { newestSatisfying, parseConstraints } from "../../src/config/version.js";
import { scratch } from "./support.js";

const VERSIONS = ["1.0.0", "1.2.3", "1.2.10", "1.10.0", "2.0.0", "3.0.0-rc.1"];

test.each([
  ["", "provider", "2.0.0"],
  ["~> 1.2", "provider", "1.10.0"],
  ["~>1.2.3", "provider", "1.2.10"],
  ["~> 1", "provider", "1.10.0"],
  ["~> 1", "module", "2.0.0"],
  [">= 1, < 2, != 1.10", "provider", "1.2.10"],
  ["1", "provider", "1.0.0"],
  ["3.0.0-rc.1", "provider", "3.0.0-rc.1"],
  ["> 2", "provider", undefined],
] as const)("%s for a %s selects %s", (text, subject, expected) => {
  expect(newestSatisfying(VERSIONS, parseConstraints(text)!, subject)).toBe(expected);
});

test.each([
  ["./a/../b/", "./b"],
  ["..\\a", "../a"],
  ["a/b/c//x/", "public.example/a/b/c//x"],
  ["Private.Example:443/a/b/c", "private.example/a/b/c"],
  ["github.com/a/b", "git::https://github.com/a/b.git"],
  ["github.com/a/b/c?ref=x/y", "git::https://github.com/a/b.git//c?ref=x/y"],
  ["git@example.com:a/b.git//c?ref=v1", "git::ssh://git@example.com/a/b.git//c?ref=v1"],
  ["git::https://example.com/a.git//c?ref=v1", "git::https://example.com/a.git//c?ref=v1"],
  ["/opt/m", "file:///opt/m"],
  ["modules/a", undefined],
  ["a/b/c//../x", undefined],
])("the module source %s is recorded as %s", (text, expected) => {
  const source = parseModuleSource(text, "public.example");
  expect(source && formatModuleSource(source)).toBe(expected);
});

test("credentials are kept out of a source that is shown", () => {
  expect(withoutCredentials("git::https://u:secret@example.com/a?ref=v1&sshkey=secret")).toBe(
    "git::https://example.com/a?ref=v1&sshkey=(hidden)",
  );
});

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

test("an error in the CLI configuration names the line and shows none of it", () => {
  const dir = scratch({ ".tofurc": 'credentials "a.example" {\n token = "hunter2\n}' });
  expect(() => loadCliConfig({ dir, env: { HOME: dir } })).toThrow(/^(?!.*hunter2).*\.tofurc, line 2/);
});
