name: arxiv
kind: api-xml
description: An arXiv paper's title, abstract, authors and categories.
order: 15
urlPatterns:
  # An identifier from before 2007, such as hep-th/9901001, has two segments.
  - https://arxiv.org/abs/:id+
  - https://arxiv.org/pdf/:id+
  - https://arxiv.org/html/:id+
  - https://www.arxiv.org/abs/:id+
  - https://www.arxiv.org/pdf/:id+
rateLimit: { requests: 1, seconds: 3 }
request:
  urlTemplate: https://export.arxiv.org/api/query?id_list={{id|stripSuffix:.pdf}}
extract:
  id: xml:first:entry>id|clean|after:/abs/
  title: xml:first:entry>title|clean
  summary: xml:first:entry>summary|clean
  published: xml:first:entry>published|clean
  updated: xml:first:entry>updated|clean
  authors: xml:all:entry>author>name|clean
  categories: xml:attrs:entry>category@term|clean
  pdfUrl: xml:attr:entry>link[title=pdf]@href|clean
# arXiv reports a malformed identifier as an entry titled "Error", which has no such date.
throwUnless:
  path: published
  message: arXiv has no such paper. Check the URL.
