import { spawnSync } from 'node:child_process';
import { mkdtempDisposableSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { root, setUp } from './set-up.ts';

await setUp();
using reports = mkdtempDisposableSync(join(tmpdir(), 'gleaner-reports-'));

function runTestRunner(command: string, name: string) {
  const report = join(reports.path, name);
  const env = { ...process.env, PLAYWRIGHT_JSON_OUTPUT_FILE: report };
  const { status } = spawnSync(command.replace('REPORT', JSON.stringify(report)), {
    cwd: root,
    env,
    shell: true,
    stdio: 'inherit',
  });
  if (status !== 0) process.exitCode = 1;
  return JSON.parse(readFileSync(report, 'utf8'));
}

const unit = runTestRunner('npx vitest run --reporter=dot --reporter=json --outputFile.json=REPORT', 'unit.json');
const { stats } = runTestRunner('npx playwright test --reporter=list,json', 'e2e.json');
const passed = unit.numPassedTests + stats.expected + stats.flaky;
console.log(
  `\n${passed} passed, ${unit.numFailedTests + stats.unexpected} failed, ${unit.numPendingTests + stats.skipped} skipped`,
);
