name: crates_io
kind: api-json-chain
description: A Rust crate's latest version, links and downloads.
order: 7
urlPatterns:
  - https://crates.io/crates/:crate
  - https://crates.io/crates/:crate/:version/:tab*
rateLimit: { requests: 1, seconds: 1 }
steps:
  - request:
      urlTemplate: https://crates.io/api/v1/crates/{{crate}}
    as: reply
  # `max_version` is 0.0.0 when every version is yanked.
  - select: $.reply.crate.default_version || $.reply.crate.max_stable_version || $.reply.crate.max_version
    as: latest
  # The segment after the name is a version, or a tab such as `versions`.
  - select: $.version|match:^(\d.*)
    as: requested
  - select: $.requested || $.latest
    as: number
  - select: $.reply.versions[?(@.num == $.number)]|first
    as: release
  - { unless: release, select: $.requested, as: unknownVersion }
throwIf:
  path: unknownVersion
  message: 'The crate {{crate}} has no version {{requested}}. Check the URL.'
extract:
  id: $.reply.crate.id
  name: $.reply.crate.name
  description: $.reply.crate.description
  latestVersion: $.latest
  requestedVersion: $.requested
  yanked: $.release.yanked|trueOnly
  homepage: $.reply.crate.homepage
  repository: $.reply.crate.repository
  documentation: $.reply.crate.documentation
  downloads: $.reply.crate.downloads
  recentDownloads: $.reply.crate.recent_downloads
  # Each version has its own licence.
  license: $.release.license || $.reply.crate.license
  createdAt: $.reply.crate.created_at
  updatedAt: $.reply.crate.updated_at
