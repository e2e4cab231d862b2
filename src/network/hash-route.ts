/** Returns the fragment of `href` if it is a client-side route, such as `#/orders` or `#!orders`, and otherwise ''. */
export function getHashRoute(href: string): string {
  const fragment = href.includes('#') ? href.slice(href.indexOf('#')) : '';
  // `#/` and `#!` alone are the app's root, which the URL without them shows too.
  return /^#[!/]/.test(fragment) && !/^#!?\/?$/.test(fragment) ? fragment : '';
}
