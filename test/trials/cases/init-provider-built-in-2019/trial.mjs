// An old stack is locked to a provider that was built with Go 1.12 or earlier, whose TLS knows only RSA and ECDSA keys.
// It speaks protocol 5 and the stock engines run it, so a destroy does too.
// It needs conda-forge's terraform-provider-null 2.1.2, installed without dependencies as "old-providers" among the tools.
import { cpSync, existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DESTROY, addresses, alive, build, same } from "../../lib/local.mjs";
import { toolsDir } from "../../lib/tools.mjs";
import { SetupError, succeeded } from "../../lib/trial.mjs";

const NAME = "terraform-provider-null_v2.1.2_x4";

export default async function (t) {
  const program = join(toolsDir, "old-providers", "bin", NAME);
  if (!existsSync(program)) throw new SetupError(`${program} is missing`);
  const mirror = join(t.root, "mirror");
  for (const host of ["registry.opentofu.org", "registry.terraform.io"])
    cpSync(program, join(mirror, host, "hashicorp/null/2.1.2/linux_amd64", NAME));
  t.env.TF_CLI_CONFIG_FILE = join(t.root, "mirror.tfrc");
  writeFileSync(t.env.TF_CLI_CONFIG_FILE, `provider_installation {\n  filesystem_mirror { path = "${mirror}" }\n}\n`);
  await build(t);

  succeeded(await t.subject(DESTROY));

  same([alive(t), addresses(t)], [[], []], "alive and in state");
}
