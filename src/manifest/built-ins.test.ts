import { expect, test } from 'vitest';
import { ManifestCatalog, getLayerDirectories } from './catalog.ts';
import { getExamplePath, readExamples } from './examples/example-file.ts';
import { replayExample, testExample } from './examples/replay.ts';
import { parseTranscript } from './language/youtube.ts';

const catalog = new ManifestCatalog(getLayerDirectories(undefined).filter(([layer]) => layer === 'builtin'));
const { active, diagnostics } = catalog.listManifests();
const loadExamples = (name) => readExamples(getExamplePath(catalog.getManifest(name)));

/** Replays a built-in's first example, replacing the JSON of the response whose URL contains `urlSubstring`. */
function replayWithResponse(name, urlSubstring, json, status = 200) {
  const [example] = loadExamples(name);
  const responses = example.responses.map((response) =>
    response.url.includes(urlSubstring) ? { ...response, json, status } : response,
  );
  return replayExample(catalog.getManifest(name), { ...example, responses });
}

test('all 27 built-in manifests load without diagnostics', () => {
  expect(diagnostics).toEqual([]);
  expect(active.map(({ manifest }) => manifest.order)).toEqual(Array.from({ length: 27 }, (_, index) => index + 1));
});

test.for(active.map(({ manifest }) => manifest.name))('%s reproduces the results of its examples', async (name) => {
  const examples = loadExamples(name);
  expect(examples).not.toEqual([]);
  for (const example of examples) {
    expect(await testExample(catalog.getManifest(name), example)).toEqual([]);
    expect(catalog.findBestMatch(example.url)?.name).toBe(name === 'youtube_oembed' ? 'youtube' : name);
  }
});

test.for([
  ['hackernews', 'https://news.ycombinator.com/item'],
  ['youtube', 'https://www.youtube.com/watch?list=1'],
  ['huggingface_model', 'https://huggingface.co/spaces/example-org/lantern'],
  ['reddit_listing', 'https://www.reddit.com/r/lanterns/comments'],
  ['stackoverflow', 'https://stackoverflow.com/questions/tagged/c'],
  ['gitlab', 'https://gitlab.com/group/project/-/issues/1'],
  ['gitlab', 'https://git.example/group/sub/project/-/merge_requests/1'],
  ['ossinsight_trending_repos', 'https://ossinsight.io/trending?period=ever'],
])('%s does not match %s', ([name, url]) => {
  expect(catalog.getManifest(name).match(url)).toBeUndefined();
});

test.for([
  ['https://stackoverflow.com/q/12/34', 'stackoverflow'],
  ['https://crates.io/crates/lantern/1.0', 'crates_io'],
  ['https://github.com/o/r/pull/1/files', 'github_pr'],
  ['https://www.youtube.com/live/aaaaaaaaaaa', 'youtube'],
  ['https://de.m.wikipedia.org/wiki/Lampe', 'wikipedia'],
  ['https://huggingface.co/docs/hub/index', 'docsite'],
  ['https://lantern.example/guide', 'docsite'],
  ['https://github.com/o/r/actions', undefined],
  ['https://gitlab.com/group/project/-/issues/1', undefined],
])('the best match for %s is %s', ([url, name]) => {
  expect(catalog.findBestMatch(url)?.name).toBe(name);
});

test('crates_io reads a pinned version, and a crate whose versions are all yanked', async () => {
  const [example] = loadExamples('crates_io');
  const replayAt = (path) => replayExample(catalog.getManifest('crates_io'), { ...example, url: example.url + path });
  expect(await replayAt('/0.9.1')).toMatchObject({ latestVersion: '1.4.0', requestedVersion: '0.9.1', license: 'MIT' });
  expect(await replayAt('/versions')).toEqual(example.result);
  await expect(replayAt('/7.0.0')).rejects.toThrow('no version 7.0.0');
  const yanked = {
    crate: { max_version: '0.0.0', default_version: '0.2.0' },
    versions: [{ num: '0.2.0', yanked: true }],
  };
  expect(await replayWithResponse('crates_io', '/crates/', yanked)).toEqual({ latestVersion: '0.2.0', yanked: true });
});

test('youtube reports an age gate, and removes markup from a transcript', async () => {
  const player = { playabilityStatus: { status: 'LOGIN_REQUIRED' }, videoDetails: { title: 'Wick' } };
  expect(await replayWithResponse('youtube', '/player', player)).toMatchObject({
    source: { transcriptStatus: 'login_required' },
  });
  const xml = '<transcript><text start="1">&lt;i&gt;a&lt;/i&gt; &amp;lt;b</text></transcript>';
  expect(parseTranscript(xml, {})).toMatchObject({ text: 'a <b' });
});

test('wikipedia lists more than 100 images through the query module', async () => {
  const [{ url, responses }] = loadExamples('wikipedia');
  const [summary, outline] = responses;
  const original = 'https://upload.wikimedia.org/Lamp.jpg';
  const query =
    'action=query&titles=Oil_lamp&generator=images&gimlimit=500&prop=imageinfo&iiprop=url%7Csize&format=json&formatversion=2';
  const files = { query: { pages: [{ title: 'File:Lamp.jpg', imageinfo: [{ url: original, width: 3, height: 2 }] }] } };
  const result = await replayExample(catalog.getManifest('wikipedia'), {
    url,
    responses: [
      summary,
      { ...outline, json: { parse: { images: Array(101).fill('Lamp.jpg') } } },
      { url: `https://en.wikipedia.org/w/api.php?${query}`, json: files },
    ],
  });
  expect(result.images).toEqual([{ title: 'Lamp.jpg', url: original, width: 3, height: 2, originalUrl: original }]);
});

test.for([
  [
    'ossinsight_trending_repos',
    '/trends/',
    { data: { rows: [] }, data_quality: { status: 'unavailable' } },
    'unavailable',
  ],
  [
    'ossinsight_collection_ranking',
    'ranking_by',
    { data: { rows: [] }, data_quality: { status: 'unavailable' } },
    'unavailable',
  ],
  ['hackernews', '/item/', null, 'no such item'],
  ['stackoverflow', '/questions/', { items: [] }, 'no such question'],
  ['arxiv', '/query', 'Rate exceeded.', 'no such paper'],
  ['reddit', 'old.reddit', { kind: 'Listing' }, 'holds no post'],
  ['reddit_listing', '.json', { data: { children: [{ kind: 't5' }] } }, 'no listing of posts'],
  ['ossinsight_collection_ranking', 'ranking_by', { data: { result: { code: 500 } } }, 'without rows'],
  ['youtube', '/player', { playabilityStatus: { reason: 'This video is private' } }, 'This video is private'],
])('%s fails when a 200 response lacks the resource', async ([name, urlSubstring, json, message]) => {
  await expect(replayWithResponse(name, urlSubstring, json)).rejects.toThrow(message);
});

test.for([
  ['stackoverflow', '/answers', 'answers'],
  ['devto', '/comments', 'comments'],
  ['wikipedia', '/links/media', 'images'],
  ['gitlab', '/tree', 'fileTree'],
])('%s omits the key that depends on a failed %s request', async ([name, urlSubstring, key]) => {
  const { [key]: _, source: __, ...rest } = loadExamples(name)[0].result;
  const result = await replayWithResponse(name, urlSubstring, {}, 429);
  expect(result).toMatchObject(rest);
  expect(result).not.toHaveProperty(key);
});
