name: ossinsight_repo_analytics
kind: api-json
description: A GitHub repository's stars, month by month, from OSS Insight.
order: 21
urlPatterns:
  - https://ossinsight.io/analyze/:owner/:repo
rateLimit: { requests: 600, seconds: 3600 }
request:
  urlTemplate: https://api.ossinsight.io/v1/repos/{{owner}}/{{repo}}/stargazers/history/
  queryParams: { per: month, from: 2010-01-01, to: 2099-01-01 }
extract:
  owner: '{{owner}}'
  repo: '{{repo}}'
  stargazers:
    each: $.data.rows
    # The column `stargazers` is a running total.
    fields:
      event_month: $.event_month || $.date
      stars: $.stars|number || $.stargazers|number
      total: $.total|number || $.stargazers|number
throwIf:
  path: data_quality.status|equals:unavailable|trueOnly
  message: OSS Insight reports that this data is unavailable, so its empty list is not a result. Try again later.
throwUnless:
  path: stargazers
  message: OSS Insight answered without rows. Try again later.
