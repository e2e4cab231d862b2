name: ossinsight_collection_ranking
kind: api-json-chain
description: The repositories of an OSS Insight collection, ranked by stars, pull requests or issues.
order: 19
urlPatterns:
  - https://ossinsight.io/collections/:slug
rateLimit: { requests: 600, seconds: 3600 }
matchOptions:
  query:
    metric: { default: stars, enum: [stars, pull-requests, issues] }
    period: { default: past_28_days, enum: [past_24_hours, past_28_days, past_month] }
steps:
  - request:
      urlTemplate: https://api.ossinsight.io/v1/collections/
    select: $.data.rows
    find:
      where: name
      equals: '{{slug}}'
      transform: slugVariants
      errorMessage: OSS Insight has no collection "{{slug}}". The extractor ossinsight_collections lists them.
    as: collection
  - when: collection
    request:
      urlTemplate: https://api.ossinsight.io/v1/collections/{{collection.id}}/ranking_by_{{metric|switch:pull-requests=prs}}/
      queryParams: { period: '{{period}}' }
    as: ranking
extract:
  collection: { id: $.collection.id, name: $.collection.name, slug: '{{slug}}' }
  metric: '{{metric}}'
  period: '{{period}}'
  rows:
    each: $.ranking.data.rows
    # Whichever metric was ranked comes back as current_period_growth.
    fields:
      repo_name: $.repo_name
      stars: $.stars|number || $.current_period_growth|ifCapture:metric=stars|number
      forks: $.forks|number
      pull_requests: $.pull_requests|number || $.current_period_growth|ifCapture:metric=pull-requests|number
      issues: $.issues|number || $.current_period_growth|ifCapture:metric=issues|number
      total_score: $.total_score|number
throwIf:
  path: ranking.data_quality.status|equals:unavailable|trueOnly
  message: OSS Insight reports that this data is unavailable, so its empty list is not a result. Try again later.
throwUnless:
  path: rows
  message: OSS Insight answered without rows. Try again later.
