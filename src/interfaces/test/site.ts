import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type OutgoingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

export interface SiteRequest {
  method: string;
  /** Path and query, as sent. */
  path: string;
  url: URL;
  headers: IncomingHttpHeaders;
  body: string;
  /** `performance.now()` on arrival. */
  at: number;
}

/** A string is an HTML page. */
export type Reply =
  | string
  | { status?: number; headers?: OutgoingHttpHeaders; body?: string | Uint8Array; json?: unknown; delayMs?: number };

/** A function that returns nothing answers through `response` itself. */
export type Route = Reply | ((request: SiteRequest, response: ServerResponse) => Reply | void | Promise<Reply | void>);

/** Keys are a path with its query, a path alone, or `*` for everything else, tried in that order. */
export type Routes = Record<string, Route>;

export interface Site extends AsyncDisposable {
  /** `127.0.0.1:port`, as `allowPrivate` takes it. */
  readonly host: string;
  /** Every request so far, in order. */
  readonly requests: SiteRequest[];
  url(path?: string): string;
  /** Adds or replaces routes. */
  route(routes: Routes): void;
  /** How many requests asked for this path. */
  hits(path: string): number;
}

export interface SiteOptions {
  /** Default: a free port. */
  port?: number;
  /** A HAR or WARC file, which answers the requests that no route matches. */
  archive?: string;
  /** The recorded origin that the site stands in for. Default: that of the archive's first response. */
  origin?: string;
}

/** Starts a real HTTP server on loopback. A path without a route or a recorded response answers 404. */
export async function startSite(initialRoutes: Routes = {}, options: SiteOptions = {}): Promise<Site> {
  const recording =
    options.archive === undefined
      ? undefined
      : await (await import('./recording.ts')).openRecording(options.archive, options.origin);
  const routes = new Map(Object.entries(initialRoutes));
  const requests: SiteRequest[] = [];
  const server = createServer((incoming, response) => {
    const handleRequest = async (): Promise<void> => {
      const { method = 'GET', url: path = '/', headers } = incoming;
      const at = performance.now();
      const request = { method, path, url: new URL(site.url(path)), headers, at, body: await text(incoming) };
      requests.push(request);
      const route = routes.get(path) ??
        routes.get(request.url.pathname) ??
        (await recording?.findReply(method, request.url, request.body)) ??
        routes.get('*') ?? { status: 404 };
      const reply = typeof route === 'function' ? await route(request, response) : route;
      if (reply !== undefined) await sendReply(reply, response);
    };
    handleRequest().catch((error: unknown) => {
      if (response.headersSent) response.destroy();
      else response.writeHead(500, { 'content-type': 'text/plain' }).end(String(error));
    });
  });
  await once(server.listen(options.port ?? 0, '127.0.0.1'), 'listening');
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const site: Site = {
    host,
    requests,
    url: (path = '/') => `http://${host}${path}`,
    route: (addedRoutes) => Object.entries(addedRoutes).forEach(([path, route]) => routes.set(path, route)),
    hits: (path) => requests.filter((request) => request.path === path || request.url.pathname === path).length,
    async [Symbol.asyncDispose]() {
      server.close().closeAllConnections();
      await once(server, 'close');
      recording?.[Symbol.dispose]();
    },
  };
  return site;
}

async function sendReply(reply: Reply, response: ServerResponse): Promise<void> {
  const { status = 200, headers = {}, body, json, delayMs } = typeof reply === 'string' ? { body: reply } : reply;
  if (delayMs) await sleep(delayMs, undefined, { ref: false });
  response.statusCode = status;
  response.setHeader('content-type', json === undefined ? 'text/html; charset=utf-8' : 'application/json');
  for (const [name, value] of Object.entries(headers)) if (value !== undefined) response.setHeader(name, value);
  response.end(json === undefined ? body : JSON.stringify(json));
}
