name: wikipedia
kind: api-json-chain
description: A Wikipedia article's summary, sections, images and external links.
order: 23
urlPatterns:
  - https://:lang.wikipedia.org/wiki/:title+
  - https://:lang.m.wikipedia.org/wiki/:title+
# The limit is shared by all languages. An article costs three requests.
rateLimit: { requests: 10, seconds: 60, requestsWithContact: 200 }
steps:
  - request:
      urlTemplate: https://{{lang}}.wikipedia.org/api/rest_v1/page/summary/{{title|encodeURIComponent}}
    as: summary
  # The summary follows a redirect. The other requests must be told where it led.
  - select: $.summary.titles.canonical || $.title
    as: page
  - requests:
      outline:
        urlTemplate: https://{{lang}}.wikipedia.org/w/api.php
        queryParams: { action: parse, page: '{{page}}', prop: tocdata|externallinks|images, format: json }
        optional: true
  # /links/media fails above 100 files. The query module lists 500, without thumbnails.
  - unless: outline.parse.images[100]
    requests:
      media:
        urlTemplate: https://{{lang}}.wikipedia.org/w/rest.php/v1/page/{{page|encodeURIComponent}}/links/media
        optional: true
  - when: outline.parse.images[100]
    requests:
      files:
        urlTemplate: https://{{lang}}.wikipedia.org/w/api.php
        queryParams:
          action: query
          titles: '{{page}}'
          generator: images
          gimlimit: 500
          prop: imageinfo
          iiprop: url|size
          format: json
          formatversion: 2
        optional: true
extract:
  lang: '{{lang}}'
  title: $.summary.title
  description: $.summary.description
  extract: $.summary.extract
  pageUrl: $.summary.content_urls.desktop.page
  thumbnail: $.summary.thumbnail.source
  revision: $.summary.revision
  timestamp: $.summary.timestamp
  wikibaseItem: $.summary.wikibase_item
  sections:
    each: $.outline.parse.tocdata.sections
    fields: { level: $.hLevel|string, line: $.line|htmlText, number: $.number, anchor: $.anchor }
  images:
    each: $.media.files || $.files.query.pages
    fields:
      title: '$.title|after::'
      url: $.preferred.url|absoluteUrl:https://upload.wikimedia.org || $.imageinfo[0].url
      width: $.preferred.width || $.imageinfo[0].width
      height: $.preferred.height || $.imageinfo[0].height
      originalUrl: $.original.url|absoluteUrl:https://upload.wikimedia.org || $.imageinfo[0].url
  references: $.outline.parse.externallinks
# api.php reports an error with status 200.
noteIf:
  - { path: outline.error, message: 'Wikipedia gave no sections or references: {{outline.error.info}}' }
  - { path: files.continue.gimcontinue, message: The article has more than the 500 images that are listed. }
