import type { Option } from 'commander';

/** Parameters by task, the common ones first. A command's other parameters come under its default heading. */
const HELP_GROUPS: Record<string, string> = {
  Pages: 'start urls urlsFile input urlColumn sitemap include exclude maxPages maxDepth keepQuery',
  Records: 'each field fields types next follow detailFields columns extractor download downloadDirectory',
  Output: 'out overwrite resume report format onlyMainContent tables chunks maxTokens overlapTokens',
  'Checks and nightly runs': 'require minRows maxErrorRate changes key archive replay',
  Login: 'sessionId saveSession clearSession followUnsafe',
  Rendering:
    'mode steps waitFor scroll maxScrolls autoWait captureResponses logs stealth browserBackend locale timezone',
  Network: `delay perHostConcurrency concurrency timeoutSeconds maxOutageSeconds proxy headers userAgent respectRobots
    maxBytes encoding allowErrorPages`,
  'Code and scale': 'handlers queue',
  'Earlier crawls': 'action crawlId seed status limit',
};

/** The groups from which a command other than `crawl` takes its headings. Its own parameters come first. */
const SHARED_GROUPS = ['Login', 'Rendering', 'Network'];

/** Assigns help headings to `options`, and returns them in the order of the help text. */
export function groupOptions(options: readonly Option[], commandName: string): Option[] {
  const isCrawl = commandName === 'crawl';
  const grouped = Object.entries(HELP_GROUPS)
    .filter(([heading]) => isCrawl || SHARED_GROUPS.includes(heading))
    .flatMap(([heading, names]) =>
      names
        .split(/\s+/)
        .flatMap((name) => options.filter((option) => option.attributeName() === name))
        .map((option) => option.helpGroup(`${heading}:`)),
    );
  const others = options.filter((option) => !grouped.includes(option));
  return isCrawl ? [...grouped, ...others] : [...others, ...grouped];
}
