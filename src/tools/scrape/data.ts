import type { PageLink } from '../../extract/links.ts';
import type { PageMetadata } from '../../extract/metadata/page-metadata.ts';
import type { Metadata } from '../../extract/metadata/metadata.ts';
import type { Chunk } from '../../extract/write/chunks.ts';
import type { LineMatch } from '../../extract/write/lines.ts';
import type { PageKind } from '../../page/page.ts';
import type { Snapshot } from '../../store/snapshots.ts';
import type { RenderData } from '../tool.ts';
import type { SnapshotDiff } from './diff.ts';

export interface DownloadedFile {
  path: string;
  bytes: number;
  sha256: string;
}

export interface ScrapeData extends Partial<PageMetadata>, RenderData {
  /** What the document turned out to be, or `file` for a download. */
  route: PageKind | 'file';
  /** Which part of an HTML page the content comes from. */
  extractionPath?: 'page' | 'main-content' | 'include';
  contentType?: string | undefined;
  markdown?: string;
  /** The content in the formats `text`, `llm` and `ax-tree`, and JSON that `maxChars` has cut. */
  text?: string;
  html?: string;
  json?: unknown;
  rawText?: string;
  /** Of the body's bytes, in the format `raw`. */
  sha256?: string;
  charset?: string;
  /** Set, with `totalChars`, when `maxChars` has cut the content. */
  truncated?: true;
  totalChars?: number;
  responseId?: string;
  matches?: LineMatch[];
  chunks?: Chunk[];
  links?: PageLink[];
  metadata?: Metadata;
  /** `unreadPages` lists, from 1, the pages without a readable text layer. */
  pdf?: { pageCount: number; unreadPages: number[] };
  file?: DownloadedFile;
  snapshot?: Omit<Snapshot, 'text'>;
  diff?: SnapshotDiff;
  summary?: string;
  usage?: Record<string, unknown> | undefined;
}
