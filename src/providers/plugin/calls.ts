// All that needs the protocol's messages.
export { fetchSchema } from "./caller.js";
export { PluginProvider } from "./plugin-provider.js";
export { decodeSchema } from "./schema.js";
