// The patterns are also compiled inside the rendered page, from their `source` and `flags`.

/** The word for "loading", as a complete status message. */
const LOADING = `loading|now loading|fetching|lädt|laden|wird geladen|werden geladen|chargement|cargando|carregando|a carregar
caricamento|laddar|laster|indlæser|ladataan|ładowanie|wczytywanie|načítání|načítám|betöltés|se încarcă|загрузка|загружается
завантаження|yükleniyor|φόρτωση|memuat|đang tải|กำลังโหลด|جار التحميل|جاري التحميل|טוען|加载中|正在加载|載入中|読み込み中|로딩 ?중|불러오는 중`;
const PLEASE_WAIT = `please wait|bitte warten|veuillez patienter|(?:por favor,? )?(?:espere|aguarde)(?:,? por favor)?
attendere(?: prego)?|even geduld|proszę czekać|(?:пожалуйста,? )?подождите|lütfen bekleyin|请稍[候后]|請稍候|お待ちください`;

const WAIT_REQUEST = `(?:${PLEASE_WAIT.replaceAll('\n', '|')})`;
const STATUS = `(?:${LOADING.replaceAll('\n', '|')}|${WAIT_REQUEST})`;
const ELLIPSIS = String.raw`(?:\.{2,}|…+)`;

/** A loading message. "Loading dock" is a value; "Loading prices…" and "Loading data, please wait" are not. */
export const PLACEHOLDER = new RegExp(
  String.raw`^[(\[]?(?:${STATUS}[.…! ]*|${STATUS}(?:[ ,][^.…]{1,40}?)?[,.…，、 –-]+${WAIT_REQUEST}[.…! ]*` +
    String.raw`|${STATUS}[ ,][^.…]{1,40}${ELLIPSIS}|[^.…]{1,30}(?: |(?![a-zа-я]))${STATUS} ?${ELLIPSIS})[)\]]?$`,
  'i',
);

export const NEEDS_SCRIPTS =
  /(enable|requires?|needs?|turn on|without) javascript|javascript (is (required|disabled)|must be enabled)/i;

/** Up to four words and an ellipsis: the form of a progress message in any language. */
export const PROGRESS_MESSAGE = new RegExp(
  String.raw`^[\p{L}\p{M}]{2,20}(?:,? [\p{L}\p{M}'’]{1,20}){0,3} ?${ELLIPSIS}$`,
  'u',
);

/** Text that is either a value or a placeholder: a dash, a zero price, a progress message or an unfilled template. */
export const FILLER = new RegExp(
  [
    String.raw`^(?:\p{Sc}? ?[-–—.…?_]+|n/a|\p{Sc} ?0(?:[.,]00)?|0(?:[.,]00)? ?\p{Sc}|\p{Sc}?(?:undefined|null|NaN))$`,
    String.raw`^(?:${STATUS}(?: \p{L}+){1,2}|(?:\p{L}+ ){1,2}${STATUS}|(?:one|just a) moment.{0,12})$`,
    PROGRESS_MESSAGE.source,
    String.raw`\{\{.{1,80}\}\}|^\p{Sc}?(?:\$\{.{1,80}\}|\[\[.{1,80}\]\]|<%.{1,80}%>)$`,
    NEEDS_SCRIPTS.source,
  ].join('|'),
  'iu',
);

export function isPlaceholder(text: string): boolean {
  return text.length < 100 && PLACEHOLDER.test(text.trim());
}

/** True if a script may still replace `text`. A dash or "$0.00" justifies a render, but can be the final value. */
export function isUnfilled(text: string): boolean {
  const value = text.trim();
  return value === '' || isPlaceholder(value) || (value.length < 200 && FILLER.test(value));
}
