name: ossinsight_collections
kind: api-json
description: The collections of repositories that OSS Insight ranks.
order: 18
urlPatterns:
  - https://ossinsight.io/collections
rateLimit: { requests: 600, seconds: 3600 }
request:
  urlTemplate: https://api.ossinsight.io/v1/collections/
extract:
  collections: $.data.rows|pick:id,name
throwIf:
  path: data_quality.status|equals:unavailable|trueOnly
  message: OSS Insight reports that this data is unavailable, so its empty list is not a result. Try again later.
throwUnless:
  path: collections
  message: OSS Insight answered without rows. Try again later.
