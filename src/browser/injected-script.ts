import type { Frame } from 'playwright';
import * as activity from './injected/activity.ts';
import * as api from './injected/api.ts';
import type { InjectedScript } from './injected/api.ts';
import * as consent from './injected/consent.ts';
import * as idle from './injected/idle.ts';
import * as loadStage from './injected/load-stage.ts';
import * as networkActivity from './injected/network-activity.ts';
import * as request from './injected/request.ts';
import * as routes from './injected/routes.ts';
import * as scroll from './injected/scroll.ts';
import * as serialize from './injected/serialize.ts';
import * as storage from './injected/storage.ts';
import * as styleMarks from './injected/style-marks.ts';
import * as virtualList from './injected/virtual-list.ts';

/**
 * The modules of injected/ reach the page as the source text of their exports. They must contain only function
 * declarations, export all of them, and import only from each other.
 */
const FUNCTIONS = [
  activity,
  api,
  consent,
  idle,
  loadStage,
  networkActivity,
  request,
  routes,
  scroll,
  serialize,
  storage,
  styleMarks,
  virtualList,
].flatMap(Object.values);

/** Globals that old libraries and page scripts often overwrite. */
const GLOBALS =
  'Comment, Element, Map, NodeFilter, Promise, Reflect, Request, Set, Storage, Text, URL, getComputedStyle, navigation, performance';

const SYMBOL_KEY = 'gleaner';
const INJECTED_SCRIPT_REFERENCE = `window[Symbol.for('${SYMBOL_KEY}')]`;

/**
 * Installs the injected script. As an init script it runs before the page's scripts and observes all of their activity.
 */
export const INJECTED_SCRIPT_SOURCE = `(() => {
const { ${GLOBALS} } = window;
${FUNCTIONS.join('\n').replace(/ {2,}/g, ' ')}
if (!${INJECTED_SCRIPT_REFERENCE}) Object.defineProperty(window, Symbol.for('${SYMBOL_KEY}'), { value: ${api.createInjectedScript.name}() });
})()`;

/** A tab or a frame. */
interface Evaluator {
  evaluate(expression: string): Promise<unknown>;
}

/** Calls a method of the injected script in the current document. Arguments and result must be JSON-serializable. */
export async function callInjectedScript<Method extends keyof InjectedScript>(
  target: Evaluator,
  method: Method,
  ...args: Parameters<InjectedScript[Method]>
): Promise<Awaited<ReturnType<InjectedScript[Method]>>> {
  const call = `${INJECTED_SCRIPT_REFERENCE}.${method}(...${JSON.stringify(args)})`;
  let result = await target.evaluate(`${INJECTED_SCRIPT_REFERENCE} ? ${call} : null`);
  // The document was loaded before Gleaner attached, as a test's own page is.
  if (result === null) result = await target.evaluate(`${INJECTED_SCRIPT_SOURCE}, ${call}`);
  return result as Awaited<ReturnType<InjectedScript[Method]>>;
}

/** Returns the index of a child frame in its parent's last capture, or -1. */
export async function getFrameIndex(frame: Frame): Promise<number> {
  await using element = await frame.frameElement();
  return await element.evaluate(
    (node, key) => (Reflect.get(window, Symbol.for(key)) as InjectedScript).getFrameIndex(node),
    SYMBOL_KEY,
  );
}
