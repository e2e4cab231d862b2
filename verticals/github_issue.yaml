name: github_issue
kind: api-json
description: A GitHub issue's title, state, labels and dates.
order: 2
urlPatterns:
  - https://github.com/:owner/:repo/issues/:number
# The secondary limit. GitHub announces its hourly quota in response headers, which pause the host.
rateLimit: { requests: 900, seconds: 60 }
request:
  urlTemplate: https://api.github.com/repos/{{owner}}/{{repo}}/issues/{{number}}
extract:
  owner: '{{owner}}'
  repo: '{{repo}}'
  number: $.number
  title: $.title
  state: $.state
  url: $.html_url
  author: $.user.login
  # GitHub describes a label as an object or as its name alone.
  labels: { each: $.labels, fields: $.name || $ }
  comments: $.comments
  createdAt: $.created_at
  updatedAt: $.updated_at
  closedAt: $.closed_at
  isPullRequest: $.pull_request|boolean
