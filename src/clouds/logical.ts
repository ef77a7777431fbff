import type { Cloud } from "./cloud.js";

export const logical: Cloud = {
  providers: ["terraform", "null", "random", "tls"],
  remote: false,
  stateOnly: true,
};
