// Where the real programs that the tests drive are installed.
import { homedir } from "node:os";
import { join, resolve } from "node:path";

export const toolsDir = process.env.TRIALS_TOOLS ?? join(homedir(), ".cache", "rewild-trials");
export const tool = (name: string, prefix = "main") => join(toolsDir, prefix, "bin", name);
export const tofu = tool("tofu");
export const terraform = tool("terraform", "terraform");
export const mirror = join(toolsDir, "mirror");
export const cliConfig = join(toolsDir, "cli.tfrc");
export const rewild = resolve(process.env.REWILD_CLI ?? "bin/rewild.js");

/** The whole environment for an engine under test, so that no real sign-in can reach it. */
export const engineEnv = (home: string): Record<string, string> => ({
  PATH: process.env.PATH ?? "",
  HOME: home,
  TF_CLI_CONFIG_FILE: cliConfig,
  TF_IN_AUTOMATION: "1",
  TF_INPUT: "0",
  CHECKPOINT_DISABLE: "1",
  AWS_EC2_METADATA_DISABLED: "true",
  NO_COLOR: "1",
});
