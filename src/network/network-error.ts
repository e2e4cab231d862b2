import { GleanerError, getErrorMessage } from '../core/errors.ts';
import { LIMITS } from '../core/limits.ts';

const CONNECTION_CLOSED = 'the connection ended before the response was whole';
const CAUSES: Record<string, string> = {
  ENOTFOUND: 'the name does not resolve. Check its spelling',
  EAI_AGAIN: 'the name could not be looked up. Check the network',
  ECONNREFUSED: 'the connection was refused. Check that the server runs on that port',
  ECONNRESET: CONNECTION_CLOSED,
  UND_ERR_SOCKET: CONNECTION_CLOSED,
  UND_ERR_RES_CONTENT_LENGTH_MISMATCH: CONNECTION_CLOSED,
  ERR_ASSERTION: 'its answer is not HTTP',
  Z_BUF_ERROR: 'the compressed body is cut short',
  Z_DATA_ERROR: 'the body is not compressed as its header says',
};
const CLIENT_CERTIFICATE_ERROR = /ALERT_(?:CERTIFICATE|BAD_CERT|UNKNOWN_CA)|CertificateRequired/i;
const CERTIFICATE_ERROR = /CERT|SELF_SIGNED|UNABLE_TO_VERIFY|UnknownIssuer/i;
/**
 * Protocol violations that browsers tolerate: malformed headers, an unrequested 100 Continue, raw deflate, and bytes
 * after a gzip stream.
 */
const MALFORMED_RESPONSE = /^(Response does not match the HTTP|bad response|incorrect header check)/;
/** impit's message for any incomplete body. */
const IMPIT_STREAM_ERROR = /^Error reading response stream/;

/** Whether the server's certificate failed verification. */
export function isCertificateError(error: unknown): boolean {
  return CERTIFICATE_ERROR.test(
    String((error as NodeJS.ErrnoException | undefined)?.code ?? '') || getErrorMessage(error),
  );
}

/** Converts a socket, TLS, parser or decompression error to a GleanerError that names the cause. */
export function toNetworkError(error: unknown, url: URL): GleanerError {
  if (error instanceof GleanerError) return error;
  const first: unknown = error instanceof AggregateError ? error.errors[0] : error;
  const code = String((first as NodeJS.ErrnoException | undefined)?.code ?? '');
  if (code === 'UND_ERR_HEADERS_OVERFLOW' || code === 'HPE_HEADER_OVERFLOW') {
    return new GleanerError(
      'LIMIT_EXCEEDED',
      `${url.host} sent more than ${LIMITS.headerBytes / 1024} KiB of headers.`,
    );
  }
  const message = getErrorMessage(first).split('\n', 1)[0]!.replace(/\.$/, '');
  if (CLIENT_CERTIFICATE_ERROR.test(`${code} ${getErrorMessage(first)}`)) {
    const cause = 'it requires a client certificate, or rejects ours. Set tls.clientCertificates in config.yaml';
    return new GleanerError('NETWORK_ERROR', `Cannot read from ${url.host}: ${cause}.`, { retryable: false });
  }
  const isCertificate = isCertificateError(first);
  const cause = isCertificate
    ? `its certificate is not trusted (${message}). For a private authority, set NODE_EXTRA_CA_CERTS, or tls.caPath in config.yaml`
    : (CAUSES[code] ?? (IMPIT_STREAM_ERROR.test(message) ? CONNECTION_CLOSED : message));
  // The original error is left out: a parser's error holds raw response bytes, and so may hold cookies.
  return new GleanerError('NETWORK_ERROR', `Cannot read from ${url.host}: ${cause}.`, {
    retryable: !isCertificate && code !== 'ENOTFOUND',
    ...(MALFORMED_RESPONSE.test(message) && { reason: 'malformed' }),
  });
}
