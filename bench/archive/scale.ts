// Measures the memory of a replay against the size of its archive: node bench/archive/scale.ts [GIGABYTES...]
// The archive is an uncompressed sparse file of 50 kB records, so it takes a twelfth of its size on disk.
import { closeSync, mkdtempDisposableSync, openSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { measureProcess } from '../measure.ts';

const RECORD_BYTES = 50_000;
const COMMAND = join(import.meta.dirname, '../../dist/gleaner.js');

for (const gigabytes of process.argv.length > 2 ? process.argv.slice(2).map(Number) : [1, 10]) {
  using scratch = mkdtempDisposableSync(join(tmpdir(), 'gleaner-archive-'));
  const recordCount = (gigabytes * 1e9) / RECORD_BYTES;
  writeArchive(join(scratch.path, 'large.warc'), recordCount);
  const command = [
    process.execPath,
    COMMAND,
    'extract',
    `https://shop.example/${recordCount - 1}`,
    '--selector',
    'h1',
    '--replay',
    'large.warc',
  ];
  for (const run of ['first', 'indexed']) {
    const options = { cwd: scratch.path, env: { ...process.env, GLEANER_HOME: scratch.path } };
    const { cpuSeconds, megabytes, stdout } = await measureProcess(command, options);
    if (!stdout.includes(`Item ${recordCount - 1}`)) throw new Error(`Unexpected result: ${stdout}`);
    console.log(
      `${gigabytes} GB, ${recordCount} records, ${run} run: ${cpuSeconds} CPU seconds, ${Math.round(megabytes)} MB`,
    );
  }
}

function writeArchive(path: string, recordCount: number): void {
  const descriptor = openSync(path, 'w');
  let offset = 0;
  for (let index = 0; index < recordCount; index++) {
    const header = `WARC/1.1\r\nWARC-Type: response\r\nWARC-Target-URI: https://shop.example/${index}\r\nContent-Length: ${RECORD_BYTES}\r\n\r\n`;
    writeSync(
      descriptor,
      `${header}HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n<h1>Item ${index}</h1><!--${' '.repeat(2000)}`,
      offset,
    );
    offset += header.length + RECORD_BYTES;
    offset += writeSync(descriptor, '\r\n\r\n', offset);
  }
  closeSync(descriptor);
}
