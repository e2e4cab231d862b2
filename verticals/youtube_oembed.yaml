name: youtube_oembed
kind: api-json
description: A YouTube video's title, author, thumbnail and embed code.
order: 24
urlPatterns:
  - https://*.youtube.com/watch?v=:id
  - https://youtube.com/watch?v=:id
  - https://youtu.be/:id
  - https://*.youtube.com/shorts/:id
  - https://youtube.com/shorts/:id
  - https://*.youtube.com/live/:id
  - https://youtube.com/live/:id
  - https://*.youtube.com/embed/:id
  - https://youtube.com/embed/:id
matchOptions:
  defaults: { id: '' }
  query:
    id: { from: v }
  exclude: { id: [''] }
request:
  urlTemplate: https://www.youtube.com/oembed
  queryParams: { url: 'https://www.youtube.com/watch?v={{id}}', format: json }
extract:
  title: $.title
  authorName: $.author_name
  authorUrl: $.author_url
  providerName: $.provider_name
  providerUrl: $.provider_url
  type: $.type
  html: $.html
  thumbnailUrl: $.thumbnail_url
  thumbnailWidth: $.thumbnail_width
  thumbnailHeight: $.thumbnail_height
  width: $.width
  height: $.height
  sourceProvider: youtube
  sourceEndpoint: https://www.youtube.com/oembed
  sourceVideoUrl: '{{url}}'
