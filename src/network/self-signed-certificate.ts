import { generateKeyPairSync, hash, sign, X509Certificate } from 'node:crypto';

export interface SelfSignedCertificate {
  key: string;
  cert: string;
  /** Base64 SHA-256 of the SubjectPublicKeyInfo, as Chromium's `--ignore-certificate-errors-spki-list` takes it. */
  spkiHash: string;
}

const [INTEGER, BIT_STRING, OID, UTF8_STRING, UTC_TIME, SEQUENCE, SET, VERSION] = [2, 3, 6, 12, 23, 48, 49, 160];

/** A new key with a minimal X.509 certificate (RFC 5280). Clients pin its key, so it names no host. */
export function createSelfSignedCertificate(): SelfSignedCertificate {
  const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const spki = publicKey.export({ type: 'spki', format: 'der' });
  const ecdsaWithSha256 = encodeDer(SEQUENCE, encodeDer(OID, Buffer.from('2a8648ce3d040302', 'hex')));
  const commonName = encodeDer(
    SEQUENCE,
    encodeDer(OID, Buffer.of(85, 4, 3)),
    encodeDer(UTF8_STRING, Buffer.from('Gleaner')),
  );
  const name = encodeDer(SEQUENCE, encodeDer(SET, commonName));
  const validity = ['200101000000Z', '491231000000Z'].map((time) => encodeDer(UTC_TIME, Buffer.from(time)));
  const version3 = encodeDer(VERSION, encodeDer(INTEGER, Buffer.of(2)));
  const serialNumber = encodeDer(INTEGER, Buffer.of(1));
  const tbs = encodeDer(
    SEQUENCE,
    version3,
    serialNumber,
    ecdsaWithSha256,
    name,
    encodeDer(SEQUENCE, ...validity),
    name,
    spki,
  );
  const signature = encodeDer(BIT_STRING, Buffer.of(0), sign('sha256', tbs, privateKey));
  return {
    key: privateKey.export({ type: 'pkcs8', format: 'pem' }),
    cert: new X509Certificate(encodeDer(SEQUENCE, tbs, ecdsaWithSha256, signature)).toString(),
    spkiHash: hash('sha256', spki, 'base64'),
  };
}

function encodeDer(tag: number, ...parts: Buffer[]): Buffer {
  const content = Buffer.concat(parts);
  const { length } = content;
  const lengthBytes = length < 128 ? [length] : length < 256 ? [0x81, length] : [0x82, length >> 8, length & 255];
  return Buffer.concat([Buffer.of(tag, ...lengthBytes), content]);
}
