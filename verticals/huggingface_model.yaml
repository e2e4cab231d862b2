name: huggingface_model
kind: api-json
description: A Hugging Face model's task, tags, popularity and card data.
order: 9
urlPatterns:
  - https://huggingface.co/:id+
rateLimit: { requests: 500, seconds: 300 }
matchOptions:
  exclude:
    id: [datasets, spaces, docs, models, organizations, pricing, login, join]
request:
  urlTemplate: https://huggingface.co/api/models/{{id|before:/tree/|before:/blob/}}
extract:
  id: $.id || $.modelId
  author: $.author
  pipelineTag: $.pipeline_tag
  tags: $.tags
  downloads: $.downloads
  likes: $.likes
  private: $.private
  gated: $.gated
  createdAt: $.createdAt
  updatedAt: $.lastModified
  cardData: $.cardData
throwUnless:
  path: id
  message: This is not a model's own page. Give a URL like https://huggingface.co/OWNER/MODEL.
