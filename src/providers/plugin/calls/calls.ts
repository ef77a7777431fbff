// All that needs the protocol's messages, so that the pool can load it in one piece, and late.
export { fetchSchema } from "./caller.js";
export { PluginProvider } from "../plugin-provider.js";
export { decodeSchema } from "../schema.js";
