import { hashWord, WordTable } from './words.ts';

/** Tokens of a tag name, class, id or role that indicate an element's purpose. */
const HINT_WORDS = {
  navigation:
    'nav navbar navigation menu menus submenu megamenu menubar breadcrumb breadcrumbs crumbs skip navheader navfooter',
  footer: 'footer contentinfo copyright colophon foot',
  header: 'header masthead banner topbar',
  sidebar: 'aside sidebar complementary rail side',
  comments: 'comment comments commentlist disqus respond discussion',
  related:
    'related recommended recommendations popular trending similar recent latest recirculation upsell outbrain taboola',
  sharing: 'share sharing social follow sharedaddy addthis print',
  advert: 'ad ads advert advertisement sponsor sponsored adsense dfp',
  consent: 'cookie cookies consent gdpr onetrust cookiebot cmplz cky',
  overlay: 'modal popup dialog alertdialog overlay drawer dropdown tooltip popover offcanvas lightbox',
  signup: 'newsletter subscribe subscription signup cta login register paywall promo',
  byline: 'byline author authors bio date dateline time timestamp published updated posted meta metadata',
  caption: 'figcaption caption credit credits',
  figure: 'figure gallery slideshow video',
  tags: 'tags tag categories topics',
  contents: 'toc',
  paging: 'pagination pager paging prev previous next',
  control: 'button btn label legend toolbar actions',
  form: 'form search filter filters facet facets sort',
  main: 'main',
  article: 'article story',
  prose: 'entry prose richtext rich wysiwyg markdown rte description body',
  forum: 'forum thread topic reply replies message postbody bbcode answer',
  member: 'signature user username profile postprofile avatar',
  product: 'product products price sku cart',
  card: 'card cards teaser tile excerpt',
  review: 'review reviews testimonial testimonials rating',
  panel: 'accordion faq faqs tab tabs tabpanel collapse collapsible toggle panel details spoiler',
  mayHide: 'hidden none sr visuallyhidden reader noscript',
  quote: 'blockquote quote',
};

/** One bit for each kind of hint. */
export const Hint = Object.fromEntries(Object.keys(HINT_WORDS).map((name, bit) => [name, 1 << bit])) as Record<
  keyof typeof HINT_WORDS,
  number
>;

/** Hints that mark boilerplate on any site. */
export const BOILERPLATE_HINTS =
  Hint.navigation |
  Hint.footer |
  Hint.sidebar |
  Hint.related |
  Hint.sharing |
  Hint.advert |
  Hint.consent |
  Hint.overlay |
  Hint.signup;

export const HINT_COUNT = Object.keys(HINT_WORDS).length;

const hintWords = Object.values(HINT_WORDS).map((words) => words.split(' '));

export const HINTS = new WordTable(
  hintWords.flat().map(hashWord),
  hintWords.flatMap((words, bit) => words.map(() => 1 << bit)),
);
