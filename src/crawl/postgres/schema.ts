/** A worker without a heartbeat for this long loses its leases and host slots. It is pg-boss's minimum. */
export const LEASE_SECONDS = 10;
export const HEARTBEAT_INTERVAL_MS = 2000;

interface SchemaExecutor {
  queryRows<Row>(text: string, ...values: unknown[]): Promise<Row[]>;
}

/** Each entry is one version of the schema, including the shapes of its JSON. A released entry never changes. */
export const MIGRATIONS: (string | ((sql: SchemaExecutor) => Promise<void>))[] = [
  `CREATE TABLE gleaner.crawls (
    id uuid PRIMARY KEY,
    plan json NOT NULL,
    state json NOT NULL,
    active_run integer
  );
  CREATE TABLE gleaner.urls (
    crawl uuid,
    id uuid,
    job json,
    depth integer NOT NULL,
    state text NOT NULL,
    ordinal integer,
    owner uuid,
    stance text,
    page integer,
    PRIMARY KEY (crawl, id)
  );
  CREATE INDEX ON gleaner.urls (owner) WHERE state = 'alias';
  CREATE TABLE gleaner.pages (crawl uuid, number integer, record json NOT NULL, PRIMARY KEY (crawl, number));
  CREATE TABLE gleaner.skips (crawl uuid, id uuid, reason text NOT NULL, PRIMARY KEY (crawl, id));
  CREATE TABLE gleaner.backlogs (
    crawl uuid,
    host text,
    seen integer NOT NULL,
    open integer NOT NULL,
    PRIMARY KEY (crawl, host)
  );
  CREATE INDEX ON gleaner.backlogs (crawl) WHERE open > 0;

  CREATE TABLE gleaner.hosts (host text PRIMARY KEY, paused_until timestamptz NOT NULL, last_start timestamptz);
  CREATE TABLE gleaner.turns (host text, worker uuid, held integer, expires timestamptz, PRIMARY KEY (host, worker));

  -- A worker passes the number of slots that it holds, not a delta, so the call is idempotent.
  CREATE FUNCTION gleaner.take_turns(
    name text, holder uuid, running integer, wanted integer, concurrency integer,
    delay interval, pause interval, lease interval, OUT granted integer, OUT wait_ms float8
  ) LANGUAGE plpgsql AS $$
  DECLARE
    free_at timestamptz;
  BEGIN
    -- A crash can then lose only the latest slot counts, which workers send again.
    SET LOCAL synchronous_commit = off;
    INSERT INTO gleaner.hosts AS h VALUES (name, clock_timestamp() + pause)
      ON CONFLICT (host) DO UPDATE SET paused_until = greatest(h.paused_until, excluded.paused_until)
      RETURNING greatest(paused_until, CASE WHEN delay > '0' THEN last_start + delay END) INTO free_at;
    wait_ms := 1000 * extract(epoch FROM free_at - clock_timestamp());
    DELETE FROM gleaner.turns WHERE host = name AND (worker = holder OR expires < clock_timestamp());
    SELECT greatest(0, least(wanted, concurrency - running - coalesce(sum(held), 0),
        CASE WHEN wait_ms > 0 THEN 0 WHEN delay > '0' THEN 1 END))
      INTO granted FROM gleaner.turns WHERE host = name;
    IF running + granted > 0 THEN
      INSERT INTO gleaner.turns VALUES (name, holder, running + granted, clock_timestamp() + lease);
    END IF;
    IF granted > 0 AND delay > '0' THEN UPDATE gleaner.hosts SET last_start = clock_timestamp() WHERE host = name; END IF;
  END $$`,

  async (sql) => {
    await sql.queryRows(`
      ALTER TABLE gleaner.urls ADD failure_count integer NOT NULL DEFAULT 0, ADD crash_count integer NOT NULL DEFAULT 0;
      UPDATE gleaner.urls SET job = json_build_object('url', job->>'url', 'label', 'gleaner:sitemaps')
        WHERE job->>'kind' = 'sitemaps';
      CREATE INDEX ON gleaner.urls (crawl) WHERE state = 'deferred';
      ALTER TABLE gleaner.skips ADD url text;
      CREATE TABLE gleaner.responses (crawl uuid NOT NULL, key text PRIMARY KEY, head text NOT NULL, body bytea NOT NULL);
      CREATE INDEX ON gleaner.responses (crawl)`);
    // A note may contain \u0000, which PostgreSQL's JSON operators reject.
    const crawls = await sql.queryRows<{ id: string; state: { pages: number } }>(
      'SELECT id, state FROM gleaner.crawls',
    );
    for (const { id, state } of crawls) {
      const upgraded = { ...state, lastPageNumber: state.pages, deferredCount: 0, refutedPredictions: [], workers: {} };
      await sql.queryRows('UPDATE gleaner.crawls SET state = $2 WHERE id = $1', id, upgraded);
    }
  },
];
