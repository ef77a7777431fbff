import type { Command, CommandRow } from "./command.js";

/** A file of commands, which is loaded only when one of them is needed. */
function file<Name extends string>(load: () => Promise<Record<Name, Command>>): (name: Name) => CommandRow["load"] {
  return (name) => async () => (await load())[name];
}

const completion = file(() => import("./commands/completion.js"));
const console = file(() => import("./commands/console.js"));
const explain = file(() => import("./commands/explain.js"));
const format = file(() => import("./commands/format.js"));
const importing = file(() => import("./commands/import.js"));
const init = file(() => import("./commands/init.js"));
const leaks = file(() => import("./commands/leaks.js"));
const login = file(() => import("./commands/login.js"));
const metadata = file(() => import("./commands/metadata.js"));
const modules = file(() => import("./commands/modules.js"));
const output = file(() => import("./commands/output.js"));
const providers = file(() => import("./commands/providers.js"));
const query = file(() => import("./commands/query.js"));
const reap = file(() => import("./commands/reap.js"));
const run = file(() => import("./commands/run.js"));
const show = file(() => import("./commands/show.js"));
const stacks = file(() => import("./commands/stacks.js"));
const state = file(() => import("./commands/state.js"));
const test = file(() => import("./commands/test.js"));
const validate = file(() => import("./commands/validate.js"));
const version = file(() => import("./commands/version.js"));
const workspace = file(() => import("./commands/workspace.js"));

const row = (name: string, summary: string, load: CommandRow["load"]): CommandRow => ({ name, summary, load });

/** In the order that help lists them. A name of two words is a subcommand. */
export const COMMANDS: readonly CommandRow[] = [
  row("destroy", "Delete every object that state holds", run("destroy")),
  row("reap", "Destroy the workspaces that have not been written for a while", reap("reap")),
  row("plan", "Show what an apply or a destroy would do", run("plan")),
  row("apply", "Create, update and delete objects to match the configuration", run("apply")),
  row("init", "Install modules and providers, and set up the backend", init("init")),
  row("validate", "Check the configuration", validate("validate")),
  row("test", "Run the test files, and clean up after them", test("test")),
  row("output", "Print the root module's outputs", output("output")),
  row("show", "Print the state or a saved plan", show("show")),
  row("refresh", "Bring state up to date with the real objects", run("refresh")),
  row("query", "List existing objects, and write blocks to import them", query("query")),
  row("import", "Put an existing object into state", importing("importObject")),
  row("why", "Explain one object's fate and place in the order", explain("why")),
  row("graph", "Draw the steps and the reasons for their order", explain("graph")),
  row("sweep", "Delete what has a tag, when state is lost", run("sweep")),
  row("leaks", "Find live objects that state has forgotten", leaks("leaks")),
  row("stacks", "List the stacks under a directory, in order", stacks("stacks")),
  row("console", "Try out expressions", console("console")),
  row("fmt", "Lay out configuration files in the standard style", format("format")),
  row("get", "Install modules", init("get")),
  row("modules", "Show which modules are called", modules("modules")),
  row("providers", "Show which providers are needed, and by what", providers("providers")),
  row("providers schema", "Print the providers' schemas", providers("schema")),
  row("providers lock", "Record checksums for other platforms", providers("lock")),
  row("providers mirror", "Copy the providers into a mirror", providers("mirror")),
  row("metadata functions", "Print the functions' signatures", metadata("functions")),
  row("login", "Get and keep a token for a host", login("login")),
  row("logout", "Remove a host's token", login("logout")),
  row("state list", "List the objects in state", state("list")),
  row("state identities", "Print the identities of the objects in state", state("identities")),
  row("state show", "Print one object in state", show("showObject")),
  row("state mv", "Give objects in state another address", state("move")),
  row("state rm", "Forget objects without deleting them", state("remove")),
  row("state dismiss", "Say that a create of unknown outcome left nothing", state("dismiss")),
  row("state pull", "Print the state file", state("pull")),
  row("state push", "Replace the state with a file", state("push")),
  row("state replace-provider", "Change objects' provider in state", state("replaceProvider")),
  row("taint", "Mark an object to be replaced", state("taint")),
  row("untaint", "Take that mark off an object", state("untaint")),
  row("force-unlock", "Release a lock that a dead run left", state("forceUnlock")),
  row("workspace list", "List the workspaces", workspace("list")),
  row("workspace show", "Print the selected workspace's name", workspace("show")),
  row("workspace new", "Create a workspace and select it", workspace("create")),
  row("workspace select", "Select a workspace", workspace("select")),
  row("workspace delete", "Delete a workspace", workspace("remove")),
  row("version", "Print rewild's version and the selected providers'", version("version")),
  row("completion", "Print a shell's completion script", completion("completion")),
];

export const ALIASES: ReadonlyMap<string, string> = new Map([
  ["state ls", "state list"],
  ["state move", "state mv"],
  ["state remove", "state rm"],
]);
