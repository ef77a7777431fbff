// The provider's host is an elastic IP, and that address is replaced. The server behind it is the same, so its database is not
// dropped and made again: whether the apply goes on or stops, the rows are still there and the database is in state.
import assert from "node:assert/strict";
import { startAws } from "../../lib/aws.mjs";
import { APPLY, addresses, build, same } from "../../lib/local.mjs";
import { startPostgresql } from "../../lib/postgresql.mjs";
import { startRelay } from "../../lib/relay.mjs";

export default async function (t) {
  await startAws(t);
  const [server] = await startPostgresql(t, ["127.0.0.2"], 15433);
  await startRelay(t, { host: "0.0.0.0", port: 15432 }, { host: "127.0.0.2", port: 15433 });
  await build(t, "-target=aws_eip.database");
  await t.builder(APPLY);
  await server.sql("CREATE TABLE sales AS SELECT 42 AS total", "orders");

  const { code } = await t.subject([...APPLY, "-replace=aws_eip.database"]);

  same(await server.databases(), ["orders"], `exit ${code}, and alive`);
  same(
    await server.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'", "orders"),
    ["sales"],
    `exit ${code}, and the database's tables`,
  );
  assert.ok(addresses(t).includes("postgresql_database.orders"), "the database left state");
}
