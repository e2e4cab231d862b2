import { setUp } from './set-up.ts';

await setUp();
// npm changes to the package directory; paths on the command line are relative to the caller's working directory.
process.chdir(process.env.INIT_CWD ?? '.');
await import(process.argv.length > 2 ? '../dist/gleaner.js' : '../demo/demo.ts');
