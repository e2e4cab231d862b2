/** Elements that a browser lays out as blocks by default. */
export const BLOCK_TAGS: ReadonlySet<string> = new Set(
  `address article aside blockquote body br caption center dd details dialog dir div dl dt fieldset figcaption figure
  footer form frameset h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu nav ol optgroup option p pre search section
  summary table tbody td tfoot th thead tr ul`.split(/\s+/),
);

/** Elements whose content is never rendered as text. */
export const NON_RENDERED_TAGS: ReadonlySet<string> = new Set(
  'script style template noscript iframe head noembed noframes'.split(' '),
);

/** In HTML, these hold fallback content, tooltips or data for another element, which is not rendered either. */
export const FALLBACK_TAGS: ReadonlySet<string> = new Set(
  'audio canvas datalist defs desc embed metadata object rp symbol title video'.split(' '),
);

/** Inline elements that are drawn as a box of their own, so that their text joins no adjacent word. */
export const SPACED_TAGS: ReadonlySet<string> = new Set(
  'button img input label meter progress rt select svg text textarea'.split(' '),
);
