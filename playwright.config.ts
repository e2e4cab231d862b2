import { defineConfig } from '@playwright/test';
import { findChromium } from './src/browser/launch/executable.ts';

export default defineConfig({
  testDir: 'e2e',
  fullyParallel: true,
  forbidOnly: Boolean(process.env.CI),
  workers: 2,
  timeout: 90_000,
  reporter: 'list',
  // Node runs the sources as they are, so the tests see the same modules as the command does.
  build: { external: ['**/src/**'] },
  use: { launchOptions: { executablePath: await findChromium() } },
});
