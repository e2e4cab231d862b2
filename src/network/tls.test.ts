import { execFile, execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Server } from 'proxy-chain';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { createTempDirectory, setUp } from '../../test/gleaner.ts';

const directory = mkdtempSync(join(tmpdir(), 'gleaner-tls-'));
afterAll(() => rmSync(directory, { recursive: true }));
const getPath = (name) => join(directory, name);
const runOpenssl = (args) => execFileSync('openssl', args.split(' '), { cwd: directory, stdio: 'ignore' });
const createCertificate = (name, args = '') =>
  runOpenssl(
    `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout ${name}.key -out ${name}.pem -subj /CN=${name}${args}`,
  );
const SIGNED = ' -CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE';
createCertificate('ca');
createCertificate('server', `${SIGNED} -addext subjectAltName=IP:127.0.0.1`);
createCertificate('misnamed', `${SIGNED} -addext subjectAltName=DNS:other.test`);
createCertificate('untrusted', ' -addext subjectAltName=IP:127.0.0.1');
createCertificate('client', SIGNED);
runOpenssl('pkcs12 -export -in client.pem -inkey client.key -out client.pfx -passout pass:0123');

/** Answers with the common name of the client's certificate. */
async function startHttpsServer(name, options = {}) {
  const [key, cert, ca] = [`${name}.key`, `${name}.pem`, 'ca.pem'].map((file) => readFileSync(getPath(file)));
  const server = createServer({ key, cert, ca, ...options }, ({ socket }, response) => {
    response
      .setHeader('content-type', 'text/html')
      .end(`<h1>${socket.getPeerCertificate().subject?.CN ?? 'anonymous'}</h1>`);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `https://127.0.0.1:${server.address().port}`;
}

describe.each(['fast', 'fingerprint', 'browser'])('in %s mode', (mode) => {
  const params = { mode, respectRobots: false };

  test('trusts a private CA, and presents a client certificate only to its origin', async () => {
    const origin = await startHttpsServer('server', { requestCert: true });
    const otherOrigin = await startHttpsServer('server', { requestCert: true, rejectUnauthorized: false });
    const clientCertificates = [{ origin, certPath: getPath('client.pem'), keyPath: getPath('client.key') }];
    const tls = { caPath: getPath('ca.pem'), clientCertificates };
    const { heading } = await setUp({}, { allowPrivate: ['127.0.0.1'], tls });
    expect([await heading(origin, params), await heading(otherOrigin, params)]).toEqual(['client', 'anonymous']);

    const proxy = new Server({ host: '127.0.0.1', port: 0 });
    await proxy.listen();
    onTestFinished(() => proxy.close(true));
    expect(await heading(origin, { ...params, proxy: `127.0.0.1:${proxy.port}` })).toBe('client');
    expect(proxy.stats.connectRequestCount).toBeGreaterThan(0);
  });

  test('still rejects another issuer and another host name', async () => {
    const origins = [
      await startHttpsServer('untrusted'),
      await startHttpsServer('misnamed'),
      await startHttpsServer('untrusted'),
    ];
    const clientCertificates = [{ origin: origins[2], pfxPath: getPath('client.pfx'), passphrase: '0123' }];
    const { heading } = await setUp(
      {},
      { allowPrivate: ['127.0.0.1'], tls: { caPath: getPath('ca.pem'), clientCertificates } },
    );
    for (const origin of origins) await expect(heading(origin, params)).rejects.toThrow(/certificate/i);
  });

  test('the command reads NODE_EXTRA_CA_CERTS, and a client certificate from config.yaml', async () => {
    const origins = [await startHttpsServer('server'), await startHttpsServer('server', { requestCert: true })];
    const home = createTempDirectory();
    const entry = `{ origin: '${origins[1]}', pfxPath: '${getPath('client.pfx')}', passphrase: 0123 }`;
    writeFileSync(join(home, 'config.yaml'), `tls:\n  clientCertificates:\n    - ${entry}\n`);
    const { stdout } = await promisify(execFile)(
      process.execPath,
      [join(import.meta.dirname, '../interfaces/cli/main.ts'), 'batch', ...origins, '--mode', mode, '--json'],
      { env: { ...process.env, GLEANER_HOME: home, NODE_EXTRA_CA_CERTS: getPath('ca.pem') } },
    );
    expect(JSON.parse(stdout).data.map(({ result, error }) => result?.data.markdown ?? error)).toEqual([
      '# anonymous',
      '# client',
    ]);
  });
});

test('names the cause when a client certificate is missing or cannot be loaded', async () => {
  const origin = await startHttpsServer('server', { requestCert: true });
  const { heading, open } = await setUp({}, { allowPrivate: ['127.0.0.1'], tls: { caPath: getPath('ca.pem') } });
  await expect(heading(origin)).rejects.toThrow('requires a client certificate');
  const withTls = (tls) => heading(origin, {}, open({ tls }));
  await expect(withTls({ clientCertificates: [{ origin, pfxPath: getPath('client.pfx') }] })).rejects.toThrow(
    'passphrase',
  );
  await expect(withTls({ caPath: getPath('ca.key') })).rejects.toThrow('not a certificate');
});
