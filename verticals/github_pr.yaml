name: github_pr
kind: api-json
description: A GitHub pull request's state, branches and size.
order: 3
urlPatterns:
  - https://github.com/:owner/:repo/pull/:number/:tab*
# The secondary limit. GitHub announces its hourly quota in response headers, which pause the host.
rateLimit: { requests: 900, seconds: 60 }
request:
  urlTemplate: https://api.github.com/repos/{{owner}}/{{repo}}/pulls/{{number}}
extract:
  owner: '{{owner}}'
  repo: '{{repo}}'
  number: $.number
  title: $.title
  state: $.state
  url: $.html_url
  author: $.user.login
  draft: $.draft
  merged: $.merged
  baseRef: $.base.ref
  baseRepo: $.base.repo.full_name
  headRef: $.head.ref
  headRepo: $.head.repo.full_name
  additions: $.additions
  deletions: $.deletions
  changedFiles: $.changed_files
  createdAt: $.created_at
  updatedAt: $.updated_at
  closedAt: $.closed_at
  mergedAt: $.merged_at
