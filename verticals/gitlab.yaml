name: gitlab
kind: api-json-chain
description: A project on GitLab.com or another GitLab, with its README and top-level files.
order: 25
urlPatterns:
  # `repo` may contain subgroups, and /-/ starts a page within the project.
  - https://gitlab.com/:owner/:repo+/-/:section/:rest*
  - https://gitlab.com/:owner/:repo+
  - https://:host/:owner/:repo+/-/:section/:rest*
  - https://:host/:owner/:repo+
matchOptions:
  # An issue, a merge request or a file is not the project.
  constraints: { section: ^tree$ }
steps:
  - select: $.repo|stripSuffix:.git
    as: path
  - request:
      urlTemplate: https://{{host}}/api/v4/projects/{{owner|encodeURIComponent}}%2F{{path|encodeURIComponent}}
    as: project
  - requests:
      files:
        urlTemplate: https://{{host}}/api/v4/projects/{{owner|encodeURIComponent}}%2F{{path|encodeURIComponent}}/repository/tree
        queryParams: { per_page: 100 }
        optional: true
  - when: project.readme_url
    requests:
      readme:
        urlTemplate: https://{{host}}/api/v4/projects/{{owner|encodeURIComponent}}%2F{{path|encodeURIComponent}}/repository/files/{{project.readme_url|after:/}}
        queryParams: { ref: '{{project.default_branch|default:HEAD}}' }
        optional: true
extract:
  fullName: $.project.path_with_namespace
  owner: $.project.namespace.full_path || {{owner}}
  name: $.project.name
  description: $.project.description
  url: $.project.web_url
  stars: $.project.star_count
  forks: $.project.forks_count
  openIssues: $.project.open_issues_count
  defaultBranch: $.project.default_branch
  visibility: $.project.visibility
  topics: $.project.topics || $.project.tag_list
  readme: $.readme.content|base64
  readmeTruncated: $.readme.content|base64|isLongerThan:10000
  fileTree: $.files|pick:id,name,type,path
limits:
  readme: { maxChars: 10000 }
throwUnless:
  path: fullName
  message: The answer is not a GitLab project. Check that the host runs GitLab.
noteIf:
  - path: files[99]
    message: fileTree holds the first 100 entries, and the project may have more.
