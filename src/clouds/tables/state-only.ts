// Providers that call no service.
import type { Cloud } from "../cloud.js";

export const stateOnly: Cloud = {
  providers: ["terraform", "null", "random", "tls"],
  remote: false,
};

export const time: Cloud = {
  providers: ["time"],
  remote: false,
  statedDurations: { time_sleep: { create: "create_duration", delete: "destroy_duration" } },
};
