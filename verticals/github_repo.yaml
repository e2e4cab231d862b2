name: github_repo
kind: api-json-aggregate
description: A GitHub repository, with its README and the top two levels of its files.
order: 1
urlPatterns:
  - https://github.com/:owner/:repo
# The secondary limit. GitHub announces its hourly quota in response headers, which pause the host.
rateLimit: { requests: 900, seconds: 60 }
requests:
  repository:
    urlTemplate: https://api.github.com/repos/{{owner}}/{{repo|stripSuffix:.git}}
  readme:
    urlTemplate: https://api.github.com/repos/{{owner}}/{{repo|stripSuffix:.git}}/readme
    optional: true
  files:
    urlTemplate: https://api.github.com/repos/{{owner}}/{{repo|stripSuffix:.git}}/git/trees/HEAD?recursive=1
    optional: true
extract:
  fullName: $.repository.full_name
  owner: $.repository.owner.login
  name: $.repository.name
  description: $.repository.description
  url: $.repository.html_url
  stars: $.repository.stargazers_count
  forks: $.repository.forks_count
  openIssues: $.repository.open_issues_count
  defaultBranch: $.repository.default_branch
  license: $.repository.license.spdx_id || $.repository.license.name
  readme: $.readme.content|base64
  readmeTruncated: $.readme.content|emptyToUndefined|base64|isLongerThan:10000
  fileTree: $.files.tree|filterDepth:2|pick:path,type,size
limits:
  readme: { maxChars: 10000 }
noteIf:
  - path: files.truncated
    message: GitHub listed only a part of this repository's files, so fileTree is incomplete.
