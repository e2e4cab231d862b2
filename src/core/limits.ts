const KiB = 1024;
const MiB = 1024 * KiB;

/** Input that exceeds one of these limits is rejected. They are documented in docs/limits.md. */
export const LIMITS = {
  /** A body after decompression; the default of `maxBytes`. */
  bodyBytes: 50 * MiB,
  headerBytes: 256 * KiB,
  redirects: 20,
  /** RFC 9309 asks for at least 500 KiB; the rest of a longer file is ignored. */
  robotsBytes: 512 * KiB,
  /** One sitemap after decompression. sitemaps.org allows 50 MiB, and real sites exceed that. */
  sitemapBytes: 256 * MiB,
  /** The sitemaps.org limit for one sitemap index. */
  sitemapFiles: 50_000,
  /** Memory limit for the URLs of one `map` call. */
  mapBytes: 1024 * MiB,
  /** Chromium flattens anything deeper than 512 elements. */
  nestingDepth: 512,
  elements: 500_000,
  attributes: 2_000_000,
  attributesPerElement: 10_000,
  jsonContainers: 2_000_000,
  jsonPathValues: 5_000_000,
  /** Maximum length of malformed embedded JSON that is repaired. */
  malformedJsonChars: 2_000_000,
  /** Budget per page for JSON that only jsonrepair can parse. */
  repairChars: 100_000,
  repairMilliseconds: 1000,
  documentLines: 5_000_000,
  /** Maximum line count of a text that is searched, split, compared or outlined. */
  lines: 1_000_000,
  pdfSeconds: 120,
  pdfPageSeconds: 15,
  pdfMemoryBytes: 512 * MiB,
  /** Minimum progress of a download or sitemap per `timeoutSeconds`. */
  streamStepBytes: 128 * KiB,
  regexMilliseconds: 2000,
  manifestBytes: 1 * MiB,
  manifestSteps: 100,
  manifestPages: 1000,
  /** A longer body is not archived. */
  archiveBodyBytes: 128 * MiB,
  /** One WARC record after decompression. */
  archiveRecordBytes: 256 * MiB,
  cacheBytes: 256 * MiB,
  resultBytes: 512 * MiB,
  snapshotBytes: 1024 * MiB,
} as const;
