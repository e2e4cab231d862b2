name: github_release
kind: api-json
description: A GitHub release, with its notes and assets.
order: 4
urlPatterns:
  - https://github.com/:owner/:repo/releases/tag/:tag+
# The secondary limit. GitHub announces its hourly quota in response headers, which pause the host.
rateLimit: { requests: 900, seconds: 60 }
request:
  urlTemplate: https://api.github.com/repos/{{owner}}/{{repo}}/releases/tags/{{tag|encodePathSegments}}
extract:
  owner: '{{owner}}'
  repo: '{{repo}}'
  tag: $.tag_name
  name: $.name
  url: $.html_url
  draft: $.draft
  prerelease: $.prerelease
  author: $.author.login
  publishedAt: $.published_at
  createdAt: $.created_at
  body: $.body
  assets: $.assets|map:name,size,downloads=download_count,url=browser_download_url
