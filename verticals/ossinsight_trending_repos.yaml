name: ossinsight_trending_repos
kind: api-json
description: The repositories that are trending on OSS Insight.
order: 20
urlPatterns:
  - https://ossinsight.io/trending
  - https://ossinsight.io/trending/:language
rateLimit: { requests: 600, seconds: 3600 }
matchOptions:
  defaults: { language: All }
  query:
    period: { default: past_24_hours, enum: [past_24_hours, past_week, past_month] }
request:
  urlTemplate: https://api.ossinsight.io/v1/trends/repos/
  queryParams: { period: '{{period}}', language: '{{language}}' }
extract:
  period: '{{period}}'
  language: '{{language}}'
  rows:
    each: $.data.rows
    fields:
      repo_name: $.repo_name
      stars: $.stars|number
      forks: $.forks|number
      pull_requests: $.pull_requests|number
      pushes: $.pushes|number
      total_score: $.total_score|number
      primary_language: $.primary_language
      description: $.description
throwIf:
  path: data_quality.status|equals:unavailable|trueOnly
  message: OSS Insight reports that this data is unavailable, so its empty list is not a result. Try again later.
throwUnless:
  path: rows
  message: OSS Insight answered without rows. Try again later.
