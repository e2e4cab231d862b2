import type { Locator, Page } from 'playwright';
import { GleanerError } from '../core/errors.ts';
import { truncateText } from '../extract/truncate.ts';
import type { Tab } from './tab.ts';

export interface SnapshotOptions {
  /** `outline`: landmarks and headings. `interactive`: what can be acted on. `full`: everything, with the text. */
  detail: 'outline' | 'interactive' | 'full';
  scope?: Locator | undefined;
  roles?: readonly string[] | undefined;
}

export interface AriaSnapshot {
  text: string;
  /** Total number of entries, present when `text` is truncated. */
  total?: number;
}

/** A node of Playwright's `ariaSnapshotJSON`. */
interface AriaNode extends Partial<Record<(typeof STATES)[number], boolean | number | string>> {
  role: string;
  name?: string;
  text?: string;
  url?: string;
  ref?: string;
  cursor?: string;
  baseURI?: string;
  children?: (AriaNode | string)[];
}

interface SnapshotEntry {
  node: AriaNode;
  depth: number;
  /** Equal in two snapshots only for the same element with the same role, name and row. */
  identity: string;
}

const MAX_ENTRIES = 150;
const MAX_TEXT_LENGTH = 120;
const MAX_OPTIONS = 20;
const STATES = ['level', 'checked', 'pressed', 'selected', 'expanded', 'disabled', 'required', 'invalid'] as const;
const INPUT_ROLES = new Set(['textbox', 'searchbox', 'combobox', 'listbox', 'spinbutton', 'slider']);
const CONTROL_ROLES = /^(button|link|checkbox|radio|switch|tab|option|treeitem|menuitem.*)$/;
const MESSAGE_ROLES = /^(alert|alertdialog|dialog|status)$/;
const LANDMARK_ROLES = /^(banner|navigation|main|complementary|contentinfo|search|form|region|table|iframe|heading)$/;

/**
 * Takes the snapshots of one interactive page. Reference numbers are never reused, so a stale one cannot match another
 * element.
 */
export class SnapshotRegistry {
  #lastReferenceNumber = 0;
  #latest: { tab: Tab; scope: Locator | undefined; numbers: Map<string, number> } | undefined;

  async takeSnapshot(tab: Tab, { detail, scope, roles }: SnapshotOptions): Promise<AriaSnapshot> {
    const all = await collectEntries(tab, scope);
    const matching = all.filter(({ node }) => (roles ? roles.includes(node.role) : isIncluded(node, detail)));
    const shown = detail === 'full' ? matching : matching.slice(0, MAX_ENTRIES);
    const passwords = await readPasswordValues(tab.page);
    const previousNumbers = this.#latest?.tab === tab ? this.#latest.numbers : undefined;
    const numbers = new Map<string, number>();
    const lines = shown.map(({ node, depth, identity }) => {
      const hasReference =
        detail !== 'outline' && node.ref !== undefined && (roles !== undefined || isInteractive(node));
      if (hasReference) numbers.set(identity, previousNumbers?.get(identity) ?? ++this.#lastReferenceNumber);
      const indent = detail === 'full' && !roles ? '  '.repeat(depth) : '';
      const line = formatEntry(node, detail, passwords);
      return `${indent}${hasReference ? `@e${numbers.get(identity)} ` : ''}${line}`;
    });
    if (detail === 'outline')
      lines.push(`(${all.filter(({ node }) => isInteractive(node)).length} controls; inspect lists them)`);
    this.#latest = { tab, scope, numbers };
    return { text: lines.join('\n'), ...(shown.length < matching.length && { total: matching.length }) };
  }

  /** Takes a fresh snapshot, because the page may have changed since `reference` was issued. */
  async resolveReference(tab: Tab, reference: string): Promise<Locator> {
    const { tab: snapshotTab, scope, numbers } = this.#latest ?? {};
    const [identity] = numbers?.entries().find(([, number]) => `@e${number}` === reference) ?? [];
    const isScopePresent = identity !== undefined && snapshotTab === tab && (await scope?.count()) !== 0;
    const entry = isScopePresent
      ? (await collectEntries(tab, scope)).find((other) => other.identity === identity)
      : undefined;
    if (entry) return tab.page.getByRef(entry.node.ref!);
    const cause = identity === undefined ? 'is not in the newest snapshot' : 'has gone or changed since the snapshot';
    throw new GleanerError('STALE_REFERENCE', `${reference} ${cause}. Inspect the page again.`);
  }
}

async function collectEntries(tab: Tab, scope: Locator | undefined): Promise<SnapshotEntry[]> {
  const roots = (await (scope ?? tab.page).ariaSnapshotJSON({ mode: 'ai' })) as (AriaNode | string)[];
  const entries: SnapshotEntry[] = [];
  const visitNode = (child: AriaNode | string, depth: number, framePath: string, row: string): void => {
    const node = typeof child === 'string' ? { role: 'text', text: child } : child;
    // A virtualized list reuses elements, so the same "Delete" button can belong to another row.
    const identity = JSON.stringify([
      framePath,
      node.ref,
      node.role,
      node.name,
      node.url,
      INPUT_ROLES.has(node.role) ? '' : row,
    ]);
    const isWrapper = node.role === 'generic' && !node.text && !isInteractive(node);
    if (!isWrapper) entries.push({ node, depth, identity });
    const inner = /^(row|listitem)$/.test(node.role) ? truncateText(getNodeText(node), MAX_TEXT_LENGTH) : row;
    for (const next of node.children ?? [])
      visitNode(next, isWrapper ? depth : depth + 1, framePath + (node.baseURI ?? ''), inner);
  };
  for (const root of roots) visitNode(root, 0, `${tab.navigationCount} `, '');
  return entries;
}

/** Returns the text of a node and its descendants, excluding input values. */
function getNodeText(node: AriaNode | string): string {
  if (typeof node === 'string') return node;
  if (INPUT_ROLES.has(node.role)) return '';
  return node.children?.map(getNodeText).join(' ') ?? node.text ?? node.name ?? '';
}

function isInteractive({ role, cursor, ref }: AriaNode): boolean {
  return ref !== undefined && (INPUT_ROLES.has(role) || CONTROL_ROLES.test(role) || cursor === 'pointer');
}

function isIncluded(node: AriaNode, detail: SnapshotOptions['detail']): boolean {
  if (detail === 'full' || (MESSAGE_ROLES.test(node.role) && getNodeText(node) !== '')) return true;
  return detail === 'outline' ? LANDMARK_ROLES.test(node.role) : isInteractive(node) || node.role === 'heading';
}

function formatEntry(node: AriaNode, detail: SnapshotOptions['detail'], passwords: string[]): string {
  const quoteText = (text: string): string => {
    const masked = maskPasswords(text, passwords);
    return JSON.stringify(
      detail === 'full' || masked.length <= MAX_TEXT_LENGTH ? masked : `${truncateText(masked, MAX_TEXT_LENGTH)}…`,
    );
  };
  const { role, name, url, children = [] } = node;
  const isField = INPUT_ROLES.has(role);
  const usesDescendantText =
    detail !== 'full' && !name && !isField && (role === 'heading' || !LANDMARK_ROLES.test(role));
  const text = usesDescendantText ? getNodeText(node) : node.text;
  const states = STATES.flatMap((state) =>
    node[state] === undefined ? [] : node[state] === true ? state : `${state}=${node[state]}`,
  );
  const options =
    detail === 'full'
      ? []
      : children.filter((child) => typeof child !== 'string' && child.role === 'option' && !child.ref);
  const listed = (options as AriaNode[]).filter((option, index) => index < MAX_OPTIONS || option.selected);
  return [
    role,
    name && quoteText(name),
    text && `${isField ? '= ' : ''}${quoteText(text)}`,
    states.length > 0 && `[${states.join(', ')}]`,
    url && `-> ${url.length > MAX_TEXT_LENGTH ? `${truncateText(url, MAX_TEXT_LENGTH)}…` : url}`,
    listed.length > 0 &&
      `options: ${listed.map((option) => quoteText(option.name ?? '') + (option.selected ? ' [selected]' : '')).join(', ')}`,
    listed.length < options.length && `and ${options.length - listed.length} more`,
  ]
    .filter(Boolean)
    .join(' ');
}

/** Returns the page's accessibility tree in Playwright's YAML format. */
export async function readAccessibilityTree(page: Page): Promise<string> {
  const [tree, passwords] = await Promise.all([page.ariaSnapshot({ timeout: 0 }), readPasswordValues(page)]);
  // YAML quotes and escapes some values.
  const encodings = passwords.flatMap((password) => [JSON.stringify(password), password]);
  return passwords.length === 0
    ? tree
    : tree.replace(/^ *- '?(?:textbox|text)\b.*/gm, (line) => {
        const value = encodings.find((encoding) => line.endsWith(`: ${encoding}`));
        return value ? `${line.slice(0, -value.length)}***` : maskPasswords(line, passwords);
      });
}

/** A short password is masked only as a whole value, because it would also match ordinary text. */
function maskPasswords(text: string, passwords: string[]): string {
  return passwords.reduce(
    (rest, password) => (password.length > 3 || rest === password ? rest.replaceAll(password, '***') : rest),
    text,
  );
}

/** Playwright's snapshot includes the values of password fields, which must be masked. */
async function readPasswordValues(page: Page): Promise<string[]> {
  const frames = page.frames().filter((frame) => frame.url() !== '');
  const values = frames.map((frame) =>
    frame
      .locator('input[type=password]')
      .evaluateAll((inputs: HTMLInputElement[]) => inputs.map(({ value }) => value.trim().replace(/\s+/g, ' ')))
      .catch(() => []),
  );
  return (await Promise.all(values)).flat().filter(Boolean);
}
