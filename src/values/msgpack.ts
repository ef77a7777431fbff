// The form in which values travel to and from providers. Both directions throw ValueError; marks are not sent.
export { decodeMsgpack } from "./msgpack-decode.js";
export { encodeMsgpack } from "./msgpack-encode.js";
