import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Page } from '../../page/page.ts';
import { classifyPage } from './classify-page.ts';
import { createProbeUrl, detectRefusal, shouldProbe } from './refusal.ts';
import { getUnfinishedReason } from './unfinished.ts';

const URL_OF_PAGE = 'https://acme.example/docs/lamp';
const NAVIGATION = '<nav><a href="/">Acme</a><a href="/login">Log in</a></nav>';
const PASSWORD_FORM = '<form><input name=user><input type=password name=p><button>OK</button></form>';
const SCRIPT = '<script src="/app.js"></script>';

function createResponse(body, { url = URL_OF_PAGE, finalUrl = url, status = 200 } = {}) {
  const classification = classifyPage(new Page({ body, url: finalUrl, contentType: 'text/html' }));
  return { url, finalUrl, status, classification };
}

describe('soft 404', () => {
  test.each([
    `<title>Page not found | Acme</title>${NAVIGATION}<p>Try the search.</p>`,
    '<h1>Sorry, this page was not found</h1>',
    '<h1>Oops!</h1><p>We couldn’t find the page you were looking for.</p>',
    '<p>Sorry, this page was not found.</p>',
    '<h1>404</h1>',
    '<title>Acme – Seite nicht gefunden</title><p>Bitte prüfen Sie die Adresse.</p>',
    '<h1>Page introuvable</h1>',
    '<h2>Страница не найдена</h2>',
    '<h1>お探しのページが見つかりません</h1>',
    '<h1>Nie znaleziono strony</h1>',
  ])('detects %s without a probe', (body) => {
    expect(detectRefusal(createResponse(body))).toBe('not-found');
  });

  test.each([
    '<h1>Room 404</h1><p>A double room.</p>',
    '<h1>404</h1><p>Single, released in 2019. Price: $1.29</p>',
    '<h1>Module not found</h1><p>Install the package first.</p>',
    '<h1>Page not found errors explained</h1><p>A short guide.</p>',
    `<h1>404 Not Found</h1><p>${'The server has no representation of the resource. '.repeat(12)}</p>`,
  ])('accepts %s', (body) => {
    const probe = createResponse('<h1>Gone</h1>', { url: createProbeUrl(URL_OF_PAGE), status: 404 });
    expect(detectRefusal(createResponse(body), probe)).toBeUndefined();
  });

  test.each([
    (name) => `<meta name=robots content=noindex><h1>${name}</h1><p>Ukurasa huu haupatikani kwa sasa.</p>`,
    () => '<h1>Samahani</h1><p>Ukurasa huu haupatikani kwa sasa.</p><a href="/">Mwanzo</a>',
    () => '<body class=error404><h1>Samahani</h1>',
  ])('confirms weak evidence in any language with a probe, case %#', (render) => {
    const response = createResponse(render('lamp'));
    const url = createProbeUrl(URL_OF_PAGE);
    expect([detectRefusal(response), shouldProbe(response)]).toEqual([undefined, true]);
    expect(detectRefusal(response, createResponse(render(url.split('/').at(-1)), { url }))).toBe('not-found');
    expect(detectRefusal(response, createResponse('<h1>Other text</h1>', { url }))).toBeUndefined();
  });

  test('confirms a long error page with a probe', () => {
    const render = (item) =>
      `<h1>Page not found</h1><p>Try these:</p>${`<li><a href=/${item}>${item} $20</a>`.repeat(200)}`;
    const response = createResponse(render('Lamp'));
    expect(shouldProbe(response)).toBe(true);
    expect(detectRefusal(response, createResponse(render('Stool'), { url: createProbeUrl(URL_OF_PAGE) }))).toBe(
      'not-found',
    );
  });

  test('a redirect to the home page is a soft 404 only if a nonexistent URL redirects too', () => {
    const [url, finalUrl] = [createProbeUrl(URL_OF_PAGE), 'https://acme.example/'];
    const response = createResponse('<h1>Acme</h1>', { finalUrl });
    expect(shouldProbe(response)).toBe(true);
    expect(detectRefusal(response, createResponse('<h1>Acme</h1>', { url, finalUrl }))).toBe('not-found');
    expect(detectRefusal(response, createResponse('', { url, status: 404 }))).toBeUndefined();
    expect(shouldProbe(createResponse('<h1>Acme</h1>', { url: `${finalUrl}index.html`, finalUrl }))).toBe(false);
  });

  test('an ordinary short page and an empty search result need no probe', () => {
    expect(shouldProbe(createResponse(`${NAVIGATION}<h1>About</h1><p>We have sold lamps for years.</p>`))).toBe(false);
    const search = '<meta name=robots content=noindex><h1>zebra</h1><input value=zebra><p>Nothing matches these words.';
    expect(shouldProbe(createResponse(search, { url: 'https://acme.example/search?q=zebra' }))).toBe(false);
  });

  test.each([
    ['/', '/NAME'],
    ['/a/b', '/a/NAME'],
    ['/a/b/', '/a/NAME/'],
    ['/a/b.c.html#x', '/a/NAME.html'],
    ['/doku.php?l=en&id=b', '/doku.php?l=en&id=NAME'],
  ])('the probe for %s is %s', (path, expected) => {
    const probe = createProbeUrl(`https://acme.example${path}`);
    expect(probe.replace('gleaner-nonexistent-page', 'NAME')).toBe(`https://acme.example${expected}`);
  });
});

describe('login wall', () => {
  test.each([
    PASSWORD_FORM,
    `${NAVIGATION}<main><h1>Kirjaudu</h1><p>Anna tunnus ja salasana.</p>${PASSWORD_FORM}</main>`,
    '<h1>Login required</h1><p>Please <a href="/index.php?title=Special:UserLogin&returnto=Lamp">log in</a> first.',
    '<meta name=robots content=noindex><h1>ログインが必要</h1><p><a href="/w?title=特別&returnto=Lamp">ログイン</a>が必要です。',
  ])('detects %s', (body) => {
    expect(detectRefusal(createResponse(body))).toBe('login');
    expect(detectRefusal(createResponse(body, { url: 'https://acme.example/login' }))).toBeUndefined();
  });

  test.each(['/signin', '/kirjaudu?takaisin=%2Fdocs%2Flamp'])('detects an email-first form at %s', (path) => {
    const body = '<h1>Tervetuloa</h1><form><input type=email name=email><button>Jatka</button></form>';
    expect(detectRefusal(createResponse(body, { finalUrl: `https://acme.example${path}` }))).toBe('login');
    expect(detectRefusal(createResponse(body))).toBeUndefined();
  });

  test.each(['Two-factor authentication', 'Termine und Anmeldung', 'Входная дверь'])(
    'accepts a short page titled %s with a login box beside it',
    (title) => {
      const content = `<div id=content><h1>${title}</h1><p>A short paragraph about the subject.</p></div>`;
      for (const id of ['sidebar', 'links']) {
        const body = `<title>${title}</title><div id=${id}>${PASSWORD_FORM}</div>${content}`;
        expect(detectRefusal(createResponse(body))).toBeUndefined();
      }
    },
  );

  test('accepts a page that offers a login to comment or to buy', () => {
    const link = '<a href="/login?next=/docs/lamp">Log in</a>';
    expect(detectRefusal(createResponse(`<h1>Lamp</h1><p>Brass.</p><p>${link} to buy.</p>`))).toBeUndefined();
    const comments = `<meta name=robots content=noindex><h1>Lamp</h1><p>Brass.</p><div id=comments>${link}</div>`;
    expect(detectRefusal(createResponse(comments))).toBeUndefined();
  });
});

describe('challenge', () => {
  test.each([
    '<title>Just a moment...</title><h1>Checking your browser</h1>',
    '<title>Un instant…</title><script>window._cf_chl_opt = {}</script>',
    '<h1>Подтвердите, что вы не робот</h1><form><div class=g-recaptcha></div><button>OK</button></form>',
    '<p>Hetkinen</p><script>document.cookie = "pass=1"; location.reload()</script>',
  ])('detects %s', (body) => {
    expect(detectRefusal(createResponse(body))).toBe('challenge');
  });

  test.each([
    '<h1>Contact</h1><form><input name=email><textarea></textarea>Please confirm you are human<div class=g-recaptcha></div></form>',
    '<title>#404</title><h1>#404</h1><p>The next ticket in the list.</p>',
    '<h1>Lamp</h1><p>$24.50</p><script>window.awsWafCookieDomainList = []</script>',
    `<title>Just a Moment</title><h1>Just a Moment</h1><p>A song from the second album.</p>${SCRIPT}`,
  ])('accepts %s', (body) => {
    expect(detectRefusal(createResponse(body))).toBeUndefined();
  });

  test('a title alone is a challenge only with a blocking status', () => {
    expect(detectRefusal(createResponse('<title>Just a moment</title>', { status: 403 }))).toBe('challenge');
    expect(detectRefusal(createResponse('<title>Forbidden</title>', { status: 403 }))).toBeUndefined();
  });
});

describe('consent wall', () => {
  const BANNER = '<div id=cookie-banner><p>Tunatumia vidakuzi.</p><button>Sawa</button></div>';

  test.each([
    `${NAVIGATION}${BANNER}<article></article>${SCRIPT}`,
    '<h1>Before you continue</h1><p>We use cookies.</p><form><button>Accept all</button><button>Reject all</button></form>',
  ])('detects %s', (body) => {
    expect(detectRefusal(createResponse(body))).toBe('consent');
  });

  test('detects a redirect to a consent page', () => {
    const body = '<h1>Privacy</h1><p>We value it.</p><p>Partners set cookies.</p><form><button>Next</button></form>';
    expect(detectRefusal(createResponse(body, { finalUrl: 'https://consent.acme.example/m' }))).toBe('consent');
  });

  test.each([
    `${BANNER}<h1>Lamp</h1><p>$24.50</p>`,
    `${BANNER}<img src=lamp.jpg>`,
    '<div class=card><h1>Oat cookies</h1><p>Twelve cookies.</p><button>Add to cart</button></div>',
    '<h1>Lamp</h1><p>Brass.</p><p>We use cookies.</p><button>Accept</button>',
  ])('accepts %s', (body) => {
    expect(detectRefusal(createResponse(body))).toBeUndefined();
  });
});

test('classifies any markup, and never refuses a page with a long text', async () => {
  const fragment = fc.constantFrom(
    ...'<h1> </h1> <div> </div> <form> <button> <table> <tbody> <template> <x-y> 404 cookies Accept Loading…'.split(
      ' ',
    ),
    '<a href="?next=/">',
    '<div id=consent>',
    '<input type=password>',
    SCRIPT,
  );
  const property = fc.property(fc.array(fragment, { maxLength: 25 }), fc.webPath(), (fragments, path) => {
    const [body, url] = [fragments.join(' '), `https://acme.example${path}`];
    expect(typeof shouldProbe(createResponse(body, { url }))).toBe('boolean');
    expect(() => getUnfinishedReason(new Page({ body, url, contentType: 'text/html' }))).not.toThrow();
    expect(detectRefusal(createResponse(`<p>${'Some text. '.repeat(120)}</p>${body}`, { url }))).toBeUndefined();
  });
  await fc.assert(property, { seed: 1, numRuns: 400 });
});
