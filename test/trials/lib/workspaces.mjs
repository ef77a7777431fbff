// Builds a stack in many workspaces, and makes local ones look old. `dir` is the stack's folder, where there are several.
import { utimesSync } from "node:fs";
import { APPLY } from "./local.mjs";

/** Applies the stack in each workspace, and leaves "default" selected. */
export async function buildWorkspaces(t, names, { dir = ".", flags = [] } = {}) {
  await t.builder([`-chdir=${dir}`, "init"]);
  for (const name of names) await t.builder([`-chdir=${dir}`, ...APPLY, ...flags], { env: { TF_WORKSPACE: name } });
}

export const stateFile = (name, dir = ".") =>
  name === "default" ? `${dir}/terraform.tfstate` : `${dir}/terraform.tfstate.d/${name}/terraform.tfstate`;

/** Gives the local state of each workspace a last write of so many hours ago. */
export function backdate(t, names, hours, dir) {
  const then = new Date(Date.now() - hours * 3_600_000);
  for (const name of names) utimesSync(t.path(stateFile(name, dir)), then, then);
}

/** The workspaces that the builder lists. */
export async function workspaces(t, dir = ".") {
  const { stdout } = await t.builder([`-chdir=${dir}`, "workspace", "list"]);
  return stdout
    .split(/[\s*]+/)
    .filter(Boolean)
    .sort();
}

/** `reap -auto-approve`, with rewild's own flags. */
export const reap = (t, ...own) => t.subject(["reap", "-auto-approve"], { own });
