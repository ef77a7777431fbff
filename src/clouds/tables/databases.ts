// State does not record a database's server, and its objects have no uid, so only the inputs can prove the scope.
import type { Cloud } from "../cloud.js";
import { POSTGRESQL_RELATIONS } from "./postgresql.js";

export const postgresql: Cloud = {
  providers: ["postgresql"],
  remote: true,
  endpoints: ["host"],
  relations: POSTGRESQL_RELATIONS,
  inputs: { environment: /^PG(?:HOST|HOSTADDR|PORT|DATABASE|USER|PASSWORD)$/ },
  errors: [
    {
      text: /is being accessed by other users/,
      verdict: "blocked",
      hint: "Close the sessions that are connected to the database, then run again.",
    },
    {
      text: /because (?:some|other) objects depend on it|is (?:being )?used by (?:an active )?logical replication|is active for PID/,
      verdict: "blocked",
    },
    { text: /too many clients|too many connections|remaining connection slots/, verdict: "throttled" },
    {
      text: /deadlock detected|tuple concurrently (?:updated|deleted)|the database system is (?:starting up|shutting down|in recovery|not yet accepting)/,
      verdict: "transient",
    },
    { text: /PAM authentication failed/, verdict: "expired" },
    {
      text: /password authentication failed|must be (?:owner|superuser|member|able to SET ROLE)|no pg_hba\.conf entry|cannot drop (?:a template|the currently open) database|current user cannot be dropped/,
      verdict: "final",
    },
  ],
};

export const mysql: Cloud = {
  providers: ["mysql"],
  remote: true,
  endpoints: ["endpoint"],
  inputs: { environment: /^MYSQL_(?:ENDPOINT|USERNAME|PASSWORD)$/ },
  errorCode: /\bError (\d{4})\b/,
  errors: [
    { text: /Error (?:1217|1451|3730)\b/, verdict: "blocked" },
    { text: /Error (?:1040|1203|1226)\b/, verdict: "throttled" },
    { text: /Error (?:1053|1205|1213)\b|invalid connection/, verdict: "transient" },
    { text: /Error (?:1044|1045|1142|1227|3628)\b/, verdict: "final" },
  ],
};
