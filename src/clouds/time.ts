import type { Cloud } from "./cloud.js";

export const time: Cloud = {
  providers: ["time"],
  remote: false,
  stateOnly: true,
  statedDurations: { time_sleep: { create: "create_duration", delete: "destroy_duration" } },
};
