import { setTimeout as sleep } from 'node:timers/promises';
import { DatabaseError, Pool, type PoolClient } from 'pg';
import { type Db, PgBoss } from 'pg-boss';
import { GleanerError, getErrorMessage } from '../../core/errors.ts';
import { LEASE_SECONDS, MIGRATIONS } from './schema.ts';

/**
 * With an unescaped `/`, `?` or `#`, part of a password would be parsed as the host or database, and appear in errors.
 */
const QUEUE_URL = /^postgres(ql)?:\/\/([^/?#]*@)?[^@]*$/;
/**
 * Retryable SQLSTATEs: 08 (connection), 40 (rollback), 57P01–57P03 (shutdown), 25P03 (idle timeout), 25006 (read-only
 * after failover), 53300 (too many connections).
 */
const RETRYABLE_SQLSTATE = /^(08|40|57P0[123]|25P03|25006|53300)/;
const RETRY_DELAY_MS = 250;
/** pg-boss's maintenance scans every queued job, so it runs rarely, and workers detect expired leases themselves. */
const SUPERVISE_SECONDS = 3600;
/**
 * The timeout releases the locks of a frozen worker. The tables grow faster than their statistics, so the planner would
 * otherwise choose sequential scans.
 */
const BEGIN = `BEGIN; SET LOCAL idle_in_transaction_session_timeout = '${LEASE_SECONDS / 2}s';
  SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off; SET LOCAL jit = off`;

/** Executes statements, for Gleaner and for pg-boss. */
export interface SqlExecutor extends Db {
  queryRows<Row>(text: string, ...values: unknown[]): Promise<Row[]>;
}

interface DatabaseSettings {
  /** Aborts retries and polling. */
  signal: AbortSignal;
  warn?: ((message: string) => void) | undefined;
}

/** The database that crawls and workers share. After `open`, statements are retried until an outage ends. */
export class Database implements AsyncDisposable {
  readonly boss: PgBoss;
  readonly #pool: Pool;
  readonly settings: DatabaseSettings;
  #isUnavailable = false;

  private constructor(url: string, settings: DatabaseSettings) {
    this.settings = settings;
    // With the operating system's default keep-alive delay, an unreachable server would be detected after two hours.
    const limits = { max: 4, keepAlive: true, keepAliveInitialDelayMillis: 5000, connectionTimeoutMillis: 10_000 };
    this.#pool = new Pool({ connectionString: url, ...limits });
    this.boss = new PgBoss({
      db: createSqlExecutor(this.#pool),
      schema: 'gleaner_boss',
      schedule: false,
      superviseIntervalSeconds: SUPERVISE_SECONDS,
      monitorIntervalSeconds: SUPERVISE_SECONDS,
    });
    // A connection error is also thrown by the next statement on that connection.
    const ignoreError = (): void => {};
    this.#pool.on('error', ignoreError).on('connect', (client) => client.on('error', ignoreError));
    this.boss.on('error', ignoreError);
  }

  /** Connects, and creates or upgrades the schema. */
  static async open(url: string, settings: DatabaseSettings): Promise<Database> {
    if (!QUEUE_URL.test(url)) {
      const form = 'postgres://user:password@host:5432/database, with / ? # and @ in the password percent-encoded';
      throw new GleanerError('INPUT_INVALID', `queue must have the form ${form}.`);
    }
    await using stack = new AsyncDisposableStack();
    const database = stack.use(new Database(url, settings));
    await database.#runTransactionOnce(migrateSchema);
    // When several processes create pg-boss's schema at once, all but one may fail on a duplicate key.
    await database.boss.start({ attempts: 3 }).catch(throwQueueError);
    stack.move();
    return database;
  }

  queryRows<Row>(text: string, ...values: unknown[]): Promise<Row[]> {
    return this.retryTransientErrors(() => createSqlExecutor(this.#pool).queryRows<Row>(text, ...values));
  }

  /** `callback` may run again, even after a commit whose acknowledgement was lost. */
  runTransaction<T>(callback: (sql: SqlExecutor) => Promise<T>): Promise<T> {
    return this.retryTransientErrors(() => this.#runTransactionOnce(callback));
  }

  async retryTransientErrors<T>(attempt: () => Promise<T>): Promise<T> {
    const { signal, warn } = this.settings;
    for (; ; await sleep(RETRY_DELAY_MS, undefined, { signal })) {
      try {
        const result = await attempt();
        if (this.#isUnavailable) warn?.("The queue's database is back.");
        this.#isUnavailable = false;
        return result;
      } catch (error) {
        if (!(error instanceof GleanerError && error.details.retryable)) throw error;
        if (!this.#isUnavailable) warn?.(`${error.message} Waiting for it.`);
        this.#isUnavailable = true;
      }
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.boss.stop();
    await this.#pool.end();
  }

  async #runTransactionOnce<T>(callback: (sql: SqlExecutor) => Promise<T>): Promise<T> {
    const client = await Promise.try(() => this.#pool.connect()).catch(throwQueueError);
    const sql = createSqlExecutor(client);
    try {
      await sql.queryRows(BEGIN);
      const result = await callback(sql);
      await sql.queryRows('COMMIT');
      client.release();
      return result;
    } catch (error) {
      // Closing the connection rolls back.
      client.release(true);
      throw error;
    }
  }
}

function createSqlExecutor(connection: Pool | PoolClient): SqlExecutor {
  const executeSql: SqlExecutor['executeSql'] = (text, values) => connection.query(text, values).catch(throwQueueError);
  return { executeSql, queryRows: async (text, ...values) => (await executeSql(text, values)).rows };
}

/** The original error is not attached as `cause`, because it may contain the URL. */
function throwQueueError(error: unknown): never {
  if (error instanceof GleanerError) throw error;
  const cause = getErrorMessage(error instanceof AggregateError ? error.errors[0] : error);
  if (cause.includes('client password must be')) {
    const message = "The queue's database asks for a password. Put it in the queue URL or in PGPASSWORD.";
    throw new GleanerError('QUEUE_UNAVAILABLE', message);
  }
  const retryable = !(error instanceof DatabaseError) || RETRYABLE_SQLSTATE.test(error.code ?? '');
  const message = `The queue's database cannot be used: ${cause}. Check the server and the queue URL.`;
  throw new GleanerError('QUEUE_UNAVAILABLE', message, { retryable });
}

async function migrateSchema(sql: SqlExecutor): Promise<void> {
  const [{ server_encoding: encoding } = {}] = await sql.queryRows<Record<string, string>>('SHOW server_encoding');
  // SQL_ASCII stores any bytes unchanged.
  if (encoding !== 'UTF8' && encoding !== 'SQL_ASCII') {
    const message = `The queue's database is in ${encoding}, which cannot hold every page's text. Create one with ENCODING 'UTF8'.`;
    throw new GleanerError('QUEUE_UNAVAILABLE', message);
  }
  await sql.queryRows(`SELECT pg_advisory_xact_lock(hashtext('gleaner')); CREATE SCHEMA IF NOT EXISTS gleaner;
    CREATE TABLE IF NOT EXISTS gleaner.versions (version integer PRIMARY KEY)`);
  const { length: version } = await sql.queryRows('SELECT FROM gleaner.versions');
  if (version > MIGRATIONS.length) {
    throw new GleanerError('QUEUE_UNAVAILABLE', "The queue's database is from a newer Gleaner. Upgrade this one.");
  }
  for (const [index, migration] of MIGRATIONS.entries().drop(version)) {
    await (typeof migration === 'string' ? sql.queryRows(migration) : migration(sql));
    await sql.queryRows('INSERT INTO gleaner.versions VALUES ($1)', index + 1);
  }
}
