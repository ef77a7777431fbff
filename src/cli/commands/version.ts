import { COMPATIBLE_VERSION, PLATFORM, providerSelections } from "../../commands.js";
import { VERSION } from "../../index.js";
import type { Command } from "../command.js";
import { lines } from "../outcome.js";
import { JSON_OUTPUT } from "../shared-flags.js";

export const version: Command = {
  description: "The first line names the OpenTofu release that rewild stands in for, which is what wrappers look for.",
  flags: [JSON_OUTPUT],
  examples: ["version", "version -json"],
  async run({ dir, env, flags, terminal }) {
    const { selections = new Map<string, string>() } = await providerSelections({ dir, env });
    if (flags.get(JSON_OUTPUT)) {
      const versions = { terraform_version: COMPATIBLE_VERSION, rewild_version: VERSION };
      const document = { ...versions, platform: PLATFORM, provider_selections: Object.fromEntries(selections) };
      terminal.print(`${JSON.stringify(document, undefined, 2)}\n`);
    } else {
      const providers = [...selections].map(([source, selected]) => `+ provider ${source} v${selected}`);
      const heading = `OpenTofu v${COMPATIBLE_VERSION} compatible: rewild v${VERSION}`;
      terminal.print(lines([heading, `on ${PLATFORM}`, ...providers]));
    }
    return 0;
  },
};
