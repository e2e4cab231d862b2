import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { decodeHTML } from 'entities';
import { startSite } from '../../src/interfaces/test/site.ts';
import type { BenchmarkSite } from './benchmark-site.ts';

/** A directory under usr/share, its pages, the page to learn from, and for each field a regex over the page's source. For a list, one regex names the fields as its groups. */
type Manual = [directory: string, pages: RegExp, first: string, fields: Record<string, RegExp> | RegExp];

const NEXT_TITLE = /<link rel="next"[^>]*title="([^"]*)"/;
const SPHINX_TITLE = /<h1>(?!<a href)(.*?)<a class="headerlink"/;

// prettier-ignore
const MANUALS: Record<string, Manual> = {
  'PostgreSQL commands': ['doc/postgresql-doc-15/html', /^sql-(alter|create|drop)/, 'sql-createindex.html', { command: /"refentrytitle">(.*?)</, purpose: /"refnamediv">.*? — (.*?)<\/p>/ }],
  'Python library': ['doc/python3.11/html/library', /^[b-z]\w+\.html/, 'json.html', { title: SPHINX_TITLE, source: /<strong>Source code:<\/strong> (.*?)<\/p>/ }],
  'Git manual': ['doc/git-doc', /^git-[a-r]/, 'git-add.html', { title: /<h1>([^<]*?) Manual Page/, summary: /<h2>NAME<\/h2>.*? - (.*?)<\/p>/ }],
  'Apache modules': ['doc/apache2-doc/manual/en/mod', /^mod_/, 'mod_alias.html', { name: /<h1>Apache Module (.*?)</, description: /"module">.*?Description:.*?<td>(.*?)<\/td>/, status: /"module">.*?Status:.*?<td>(.*?)<\/td>/, file: /Source&nbsp;File:.*?<td>(.*?)<\/td>/ }],
  'SQLite C interface': ['doc/sqlite3/c3ref', /^[a-e]/, 'blob.html', { title: /C Interface<\/h2><\/a> <h2>(.*?)<\/h2>/ }],
  'jsoup Javadoc': ['doc/libjsoup-java/api/org/jsoup/nodes', /^[A-Z]/, 'Element.html', { title: /<h2 title=[^>]*>(.*?)<\/h2>/, package: /packageLabelInType.*?<a[^>]*>(.*?)</ }],
  'Debian Reference': ['debian-reference', /^ch\d+\.en/, 'ch03.en.html', { title: /<h1 class="title">.*?Chapter.\d+\..(.*?)<\/h1>/, next: NEXT_TITLE }],
  'libffi Texinfo': ['doc/libffi8/html', /^(?!Index)[A-Z]/, 'Types.html', { title: /<h[2-4] class="\w+">[\d.]+ (.*?)<\/h/, up: /Up: <a[^>]*>(.*?)</ }],
  'GLib reference': ['gtk-doc/html/glib', /^glib-[A-Z]/, 'glib-Arrays.html', { title: /"refentrytitle">(.*?)<\/span>/, purpose: /"refnamediv">.*? — (.*?)<\/p>/ }],
  'Django reference': ['doc/python-django-doc/html/ref', /\.html/, 'clickjacking.html', { title: SPHINX_TITLE, next: /title="next chapter">(.*?)<\/a>/ }],
  'Debian Policy': ['doc/debian-policy/policy.html', /^ch-/, 'ch-binary.html', { title: /<h1>.*?<\/span>(.*?)<a class="headerlink"/, next: /title="next chapter">(.*?)<\/a>/ }],
  'Eigen Doxygen': ['doc/libeigen3-dev/html', /^classEigen_1_1[A-Za-z]+\.html/, 'classEigen_1_1AngleAxis.html', { title: /<div class="title">(.*?)<\/?div/ }],
  'gnuplot manual': ['doc/gnuplot/htmldocs', /^node1\d\d/, 'node103.html', { title: /<TITLE>(.*?)</, up: /<B> Up:<\/B> <A[^>]*>(.*?)<\/A>/ }],
  'Valgrind manual': ['doc/valgrind/html', /^\w+-manual/, 'dh-manual.html', { title: /<h1 class="title">.*?<\/a>\d+\..(.*?)<\/h1>/, next: NEXT_TITLE }],
  'libxslt API': ['doc/libxslt1-dev/html/html', /^libxslt-(?!lib)/, 'libxslt-imports.html', { module: /<h2>Module (\w+) from/ }],
  'MkDocs guide': ['doc/mkdocs/html/user-guide', /^(?!custom-|plugins|styling-)/, 'configuration.html', { title: /<h1 id[^>]*>(.*?)<a class="headerlink"/ }],
  'PostgreSQL catalogs': ['doc/postgresql-doc-15/html', /^catalog-pg-/, 'catalog-pg-am.html', { name: /<h2 class="title".*?"structname">(.*?)</, next: /accesskey="n"[^>]*title="([^"]*)"/ }],
  'CMake commands': ['doc/cmake-data/html/command', /^[a-s]/, 'add_test.html', { name: SPHINX_TITLE, previous: /title="previous chapter">(.*?)<\/a>/ }],
  'Erlang modules': ['doc/erlang-doc/lib/stdlib-4.2/doc/html', /^[a-z]+\.html/, 'lists.html', { module: /"REFBODY module-body">(.*?)</, summary: /"REFBODY module-summary-body">(.*?)<\/div>/ }],
  'Octave manual': ['doc/octave/octave.html', /^[A-W][a-z]/, 'Ranges.html', { title: /<h[2-4] class="\w+">[A-Z\d.]+ (.*?)<\/h/, next: /Next: <a[^>]*>(.*?)<\/a>/, up: /Up: <a[^>]*>(.*?)<\/a>/ }],
  'Postfix manual': ['doc/postfix/html', /^[a-z]+\.[158]\.html/, 'smtp.8.html', { page: /<title> Postfix manual - (.*?)</ }],
  'Qt classes': ['qt5/doc/qtcore', /^q[a-su-z][a-z]+\.html/, 'qfile.html', { title: /<h1 class="title">(.*?)<\/h1>/, header: /> Header:<\/td>(.*?)<\/td>/, inherits: /> Inherits:<\/td>(.*?)<\/td>/ }],
  'Debian Handbook': ['doc/debian-handbook/html/en-US', /^sect\./, 'sect.apt-cache.html', { title: /<h2 class="title">.*?<\/a>[A-Z\d.]+.(.*?)<\/h2>/ }],
  cppreference: ['cppreference/doc/html/en/cpp/algorithm', /^[a-z]/, 'sort.html', { name: /<h1 id="firstHeading"[^>]*>(.*?)<\/h1>/, header: /Defined in header <code>(.*?)<\/code>/ }],
  'Commons Lang Javadoc': ['doc/libcommons-lang3-java/api/org/apache/commons/lang3/time', /^[A-Z]/, 'StopWatch.html', { title: /<h1 title[^>]*>(.*?)<\/h1>/, since: /"class-description">(?:(?!<\/section>).)*?<dt>Since:<\/dt> <dd>(.*?)<\/dd>/ }],
  'PostgreSQL columns': ['doc/postgresql-doc-15/html', /^view-pg-[a-r]/, 'view-pg-locks.html', /"column_definition"> <code class="structfield">(?<column>.*?)<\/code> <code class="type">(?<type>.*?)<\/code>/g],
  'Apache directives': ['doc/apache2-doc/manual/en/mod', /^mod_(?:authnz|cache|proxy\.|ldap|ssl|dir|mime\.|headers|include)/, 'mod_alias.html', /"directive-section"><h2.*?Description:.*?<td>(?<description>.*?)<\/td>.*?Syntax:.*?<td>(?<syntax>.*?)<\/td>/g],
  'Apache contexts': ['doc/apache2-doc/manual/en/mod', /^mod_(?:cache|dav|expires|mime|ssl|include|ldap|proxy)\./, 'mod_alias.html', /"directive-section"><h2[^>]*>(?:<[^>]*>)*(?<directive>[^ <]+).*?Context:.*?<td>(?<context>.*?)<\/td>/g],
};

// prettier-ignore
const HELD_OUT: Record<string, Manual> = {
  'Qt widgets': ['qt5/doc/qtwidgets', /^q[a-z]+\.html/, 'qlabel.html', { header: /> Header:<\/td>(.*?)<\/td>/, qmake: /> qmake:<\/td>(.*?)<\/td>/, parent: /> Inherits:<\/td>(.*?)<\/td>/ }],
  'CMake variables': ['doc/cmake-data/html/variable', /^CMAKE_[A-Z_]+\.html/, 'CMAKE_BUILD_TYPE.html', { variable: SPHINX_TITLE, following: /title="next chapter">(.*?)<\/a>/ }],
  'Python tutorial': ['doc/python3.11/html/tutorial', /^(?!index)/, 'classes.html', { title: /<h1>.*?<\/span>(.*?)<a class="headerlink"/, previous: /title="previous chapter">(.*?)<\/a>/ }],
  'Apache modules in French': ['doc/apache2-doc/manual/fr/mod', /^mod_[a-m]/, 'mod_alias.html', { description: /"module">.*?Description:.*?<td>(.*?)<\/td>/, statut: /"module">.*?Statut:.*?<td>(.*?)<\/td>/ }],
  'PostgreSQL programs': ['doc/postgresql-doc-15/html', /^app-/, 'app-pgdump.html', { program: /"refentrytitle">(.*?)<\/h2>/, purpose: /"refnamediv">.*? — (.*?)<\/p>/ }],
  'C strings on cppreference': ['cppreference/doc/html/en/c/string/byte', /\.html/, 'strlen.html', { functions: /<h1 id="firstHeading"[^>]*>(.*?)<\/h1>/, header: /Defined in header <code>(.*?)<\/code>/ }],
  'Commons Lang builders': ['doc/libcommons-lang3-java/api/org/apache/commons/lang3/builder', /^[A-Z]/, 'EqualsBuilder.html', { heading: /<h1 title[^>]*>(.*?)<\/h1>/, package: /package-label-in-type.*?<a[^>]*>(.*?)</ }],
};

export const MANUAL_PACKAGES = `postgresql-doc-15 python3.11-doc git-doc apache2-doc sqlite3-doc libjsoup-java-doc
  debian-reference-en libffi-dev libglib2.0-doc python-django-doc debian-policy libeigen3-doc gnuplot-doc valgrind
  libxslt1-dev mkdocs-doc cmake-doc erlang-doc octave-doc postfix-doc qtbase5-doc-html debian-handbook
  cppreference-doc-en-html libcommons-lang3-java-doc`.split(/\s+/);

const MAX_PAGES = 25;

/** Debian's documentation packages, unpacked under `root`. */
export function createManualSites(root: string): BenchmarkSite[] {
  return Object.entries({ ...MANUALS, ...HELD_OUT }).map(([name, [directory, pattern, first, fields]]) => ({
    name,
    isReal: true,
    isHeldOut: name in HELD_OUT,
    async start(stack) {
      const path = join(root, 'usr/share', directory);
      const read = (file: string) =>
        existsSync(join(path, file)) ? readFileSync(join(path, file), 'utf8') : undefined;
      const site = stack.use(
        await startSite({
          '*': ({ url }) => (/^\/docs\/.*\.html$/.test(url.pathname) && read(url.pathname.slice(6))) || { status: 404 },
        }),
      );
      const others = readdirSync(path).filter((file) => pattern.test(file) && file.endsWith('.html') && file !== first);
      const step = Math.ceil(others.length / MAX_PAGES);
      return [first, ...others.filter((_, index) => index % step === 0)].map((file) => {
        const source = read(file)!.replace(/[ \t\r\n]+/g, ' ');
        const url = site.url(`/docs/${file}`);
        if (fields instanceof RegExp) {
          const toRecord = ({ groups }: RegExpExecArray) =>
            Object.fromEntries(Object.entries(groups!).map(([field, html]) => [field, stripMarkup(html)]));
          return { url, expected: { items: Array.from(source.matchAll(fields), toRecord) } };
        }
        const expected = Object.entries(fields).map(([field, regex]) => [
          field,
          stripMarkup(regex.exec(source)?.[1]) || undefined,
        ]);
        return { url, expected: Object.fromEntries(expected) };
      });
    },
  }));
}

function stripMarkup(html: string | undefined) {
  return (
    html &&
    decodeHTML(html.replace(/<[^>]*>/g, ''))
      .replace(/\s+/g, ' ')
      .trim()
  );
}
