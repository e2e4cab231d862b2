name: huggingface_dataset
kind: api-json
description: A Hugging Face dataset's tags, popularity and card data.
order: 10
urlPatterns:
  - https://huggingface.co/datasets/:id+
rateLimit: { requests: 500, seconds: 300 }
request:
  urlTemplate: https://huggingface.co/api/datasets/{{id|before:/tree/|before:/blob/}}
extract:
  id: $.id
  author: $.author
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
  message: This is not a dataset's own page. Give a URL like https://huggingface.co/datasets/OWNER/DATASET.
