import { unescape } from 'node:querystring';
import type { Element } from 'domhandler';
import { getText } from '../page/text.ts';

export type UnsafeReason = 'sign_out' | 'state_changing';

const SIGN_OUT_WORDS = '(log|sign)[-_ ]?(out|off)|abmelden|d[ée]connexion|cerrar[-_ ]sesi[oó]n|uitloggen';
const SIGN_OUT_URL = new RegExp(`(?<![a-z])(user|do)?(${SIGN_OUT_WORDS})(?![a-z]|-[a-z]+-)`, 'i');
const SIGN_OUT_LABEL = new RegExp(`^\\W*(se )?(${SIGN_OUT_WORDS})(?![a-z]).{0,30}$`, 'i');

/** Verbs that are rarely the name of a page. */
const ACTION_VERBS = new Set(
  `delete del remove destroy trash untrash purge erase discard cancel revoke reset restore buy purchase reorder pay
  vote upvote downvote unvote unlike unfollow subscribe unsubscribe optout approve unapprove reject decline accept
  activate deactivate enable disable uninstall unpublish toggle dismiss mark hide unwatch unstar ban unban add
  löschen loeschen entfernen stornieren kündigen abbestellen kaufen supprimer annuler acheter désabonner eliminar borrar
  cancelar comprar excluir remover elimina cancella annulla verwijderen annuleren usuń anuluj удалить отменить купить
  отписаться`.split(/\s+/),
);
/** As link text these are actions. In a path they are often topics, as in /docs/install. */
const LABEL_VERBS = new Set('like follow watch star join leave install publish send duplicate flag confirm'.split(' '));
const UNSPACED_LABEL = /^.{0,6}(削除|删除|刪除|取消|キャンセル|購入する|购买|退会|退订|삭제|취소).{0,3}$/u;
/** A longer path segment or link text is a title, as in /blog/how-to-delete-a-branch. */
const MAX_ACTION_WORDS = 3;
const MAX_LABEL_WORDS = 4;

const TOKEN_PARAMETER =
  /nonce|[cx]srf|token$|^(sesskey|sectok|sesc|form_?key|formhash|auth|logout_hash|securitytoken)$/i;
const PAGE_TOKEN_PARAMETER = /page|next|continu|cursor/i;
const ACTION_PARAMETER = /^_?(action2?|act|do|op|cmd|command|task|method)$/i;
const READ_ACTION =
  /^-?1?$|^(get|view|show|display|list|index|browse|read|search|find|detail|info|history|diff|revision|recent|backlink|print|preview|profile|help|raw|export|download)/i;
/** Rails, Turbo, htmx and Unpoly declare a link's method or confirmation in attributes. */
const ACTION_ATTRIBUTE = /^(data-)?((turbo-|up-|hx-)?confirm|hx-(post|put|patch|delete))$/;
const METHOD_ATTRIBUTE = /^(data-(turbo-)?|up-)method$/;
const ACTION_CLASS = /delete|remove|trash|danger|destructive/i;

/** Classifies a URL that could end the session or change the account's data when it is requested. */
export function classifyUnsafeUrl({ pathname, search, searchParams }: URL): UnsafeReason | undefined {
  if (SIGN_OUT_URL.test(unescape(pathname + search))) return 'sign_out';
  if (unescape(pathname).split('/').some(isActionName)) return 'state_changing';
  for (const [name, value] of searchParams) {
    if (TOKEN_PARAMETER.test(name) && !PAGE_TOKEN_PARAMETER.test(name)) return 'state_changing';
    // An action that is not known to be a read is assumed to be a write.
    if (ACTION_PARAMETER.test(name) && !READ_ACTION.test(value)) return 'state_changing';
    if (isActionName(name) || (name === 'mode' && isActionName(value))) return 'state_changing';
  }
  return undefined;
}

/** Classifies a link by its text and attributes. */
export function classifyUnsafeElement(anchor: Element): UnsafeReason | undefined {
  const { attribs } = anchor;
  const label = getText(anchor) || attribs['aria-label'] || attribs.title || '';
  if (SIGN_OUT_LABEL.test(label)) return 'sign_out';
  const hasActionAttribute = Object.entries(attribs).some(
    ([name, value]) => ACTION_ATTRIBUTE.test(name) || (METHOD_ATTRIBUTE.test(name) && value.toLowerCase() !== 'get'),
  );
  const isAction =
    hasActionAttribute ||
    /\bconfirm\w*\(/i.test(attribs.onclick ?? '') ||
    ACTION_CLASS.test(attribs.class ?? '') ||
    isActionLabel(label);
  return isAction ? 'state_changing' : undefined;
}

function isActionName(name: string): boolean {
  const words = splitWords(name.replace(/\.[a-z]{2,5}$/, ''));
  // An editor for a new item, such as post-new.php, may create a draft when it is opened.
  if (/[-_]new\.php$/.test(name)) return true;
  return words.length <= MAX_ACTION_WORDS && [words[0], words.at(-1)].some((word) => ACTION_VERBS.has(word!));
}

/** The verb comes first in most languages, and last in German and Dutch. */
function isActionLabel(label: string): boolean {
  const words = splitWords(label);
  if (words.length > MAX_LABEL_WORDS) return false;
  const isBareVerb = words.length === 1 && LABEL_VERBS.has(words[0]!);
  return isBareVerb || [words[0], words.at(-1)].some((word) => ACTION_VERBS.has(word!)) || UNSPACED_LABEL.test(label);
}

function splitWords(text: string): string[] {
  return (
    text
      .replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2')
      .toLowerCase()
      .match(/\p{L}+/gu) ?? []
  );
}
