import type { CommandRow } from "./command.js";

const row = (name: string, summary: string, load: CommandRow["load"]): CommandRow => ({ name, summary, load });

/** In the order that help lists them. A name of two words is a subcommand. */
export const COMMANDS: readonly CommandRow[] = [
  row("destroy", "Delete every object that state holds", async () => (await import("./commands/run.js")).destroy),
  row(
    "reap",
    "Destroy the workspaces that have not been written for a while",
    async () => (await import("./commands/reap.js")).reap,
  ),
  row("plan", "Show what an apply or a destroy would do", async () => (await import("./commands/run.js")).plan),
  row(
    "apply",
    "Create, update and delete objects to match the configuration",
    async () => (await import("./commands/run.js")).apply,
  ),
  row(
    "init",
    "Install modules and providers, and set up the backend",
    async () => (await import("./commands/init.js")).init,
  ),
  row("validate", "Check the configuration", async () => (await import("./commands/validate.js")).validate),
  row("test", "Run the test files, and clean up after them", async () => (await import("./commands/test.js")).test),
  row("output", "Print the root module's outputs", async () => (await import("./commands/output.js")).output),
  row("show", "Print the state or a saved plan", async () => (await import("./commands/show.js")).show),
  row(
    "refresh",
    "Bring state up to date with the real objects",
    async () => (await import("./commands/run.js")).refresh,
  ),
  row(
    "query",
    "List existing objects, and write blocks to import them",
    async () => (await import("./commands/query.js")).query,
  ),
  row("import", "Put an existing object into state", async () => (await import("./commands/import.js")).importObject),
  row(
    "why",
    "Explain one object's fate and place in the order",
    async () => (await import("./commands/explain.js")).why,
  ),
  row(
    "graph",
    "Draw the steps and the reasons for their order",
    async () => (await import("./commands/explain.js")).graph,
  ),
  row("sweep", "Delete what has a tag, when state is lost", async () => (await import("./commands/run.js")).sweep),
  row("leaks", "Find live objects that state has forgotten", async () => (await import("./commands/leaks.js")).leaks),
  row(
    "stacks",
    "List the stacks under a directory, in order",
    async () => (await import("./commands/stacks.js")).stacks,
  ),
  row("console", "Try out expressions", async () => (await import("./commands/console.js")).console),
  row(
    "fmt",
    "Lay out configuration files in the standard style",
    async () => (await import("./commands/format.js")).format,
  ),
  row("get", "Install modules", async () => (await import("./commands/init.js")).get),
  row("modules", "Show which modules are called", async () => (await import("./commands/modules.js")).modules),
  row(
    "providers",
    "Show which providers are needed, and by what",
    async () => (await import("./commands/providers.js")).providers,
  ),
  row("providers schema", "Print the providers' schemas", async () => (await import("./commands/providers.js")).schema),
  row(
    "providers lock",
    "Record checksums for other platforms",
    async () => (await import("./commands/providers.js")).lock,
  ),
  row(
    "providers mirror",
    "Copy the providers into a mirror",
    async () => (await import("./commands/providers.js")).mirror,
  ),
  row(
    "metadata functions",
    "Print the functions' signatures",
    async () => (await import("./commands/metadata.js")).functions,
  ),
  row("login", "Get and keep a token for a host", async () => (await import("./commands/login.js")).login),
  row("logout", "Remove a host's token", async () => (await import("./commands/login.js")).logout),
  row("state list", "List the objects in state", async () => (await import("./commands/state.js")).list),
  row(
    "state identities",
    "Print the identities of the objects in state",
    async () => (await import("./commands/state.js")).identities,
  ),
  row("state show", "Print one object in state", async () => (await import("./commands/show.js")).showObject),
  row("state mv", "Give objects in state another address", async () => (await import("./commands/state.js")).move),
  row("state rm", "Forget objects without deleting them", async () => (await import("./commands/state.js")).remove),
  row(
    "state dismiss",
    "Say that a create of unknown outcome left nothing",
    async () => (await import("./commands/state.js")).dismiss,
  ),
  row("state pull", "Print the state file", async () => (await import("./commands/state.js")).pull),
  row("state push", "Replace the state with a file", async () => (await import("./commands/state.js")).push),
  row(
    "state replace-provider",
    "Change objects' provider in state",
    async () => (await import("./commands/state.js")).replaceProvider,
  ),
  row("taint", "Mark an object to be replaced", async () => (await import("./commands/state.js")).taint),
  row("untaint", "Take that mark off an object", async () => (await import("./commands/state.js")).untaint),
  row(
    "force-unlock",
    "Release a lock that a dead run left",
    async () => (await import("./commands/state.js")).forceUnlock,
  ),
  row("workspace list", "List the workspaces", async () => (await import("./commands/workspace.js")).list),
  row(
    "workspace show",
    "Print the selected workspace's name",
    async () => (await import("./commands/workspace.js")).show,
  ),
  row(
    "workspace new",
    "Create a workspace and select it",
    async () => (await import("./commands/workspace.js")).create,
  ),
  row("workspace select", "Select a workspace", async () => (await import("./commands/workspace.js")).select),
  row("workspace delete", "Delete a workspace", async () => (await import("./commands/workspace.js")).remove),
  row(
    "version",
    "Print rewild's version and the selected providers'",
    async () => (await import("./commands/version.js")).version,
  ),
  row(
    "completion",
    "Print a shell's completion script",
    async () => (await import("./commands/completion.js")).completion,
  ),
];

export const ALIASES: ReadonlyMap<string, string> = new Map([
  ["state ls", "state list"],
  ["state move", "state mv"],
  ["state remove", "state rm"],
]);
