name: docsite
kind: html-extract
description: A documentation page's sections and code, with its platform, version and breadcrumbs.
order: 27
urlPatterns:
  - https://huggingface.co/docs/:path*
  - https://:host/:path*
requirements: { requiresBrowser: true }
fields:
  platform: { kind: docsitePlatform }
  version: { kind: docsiteVersion }
  breadcrumbs:
    kind: breadcrumbs
    selectors:
      - nav[aria-label*=breadcrumb i] li:not(.wy-breadcrumbs-aside)
      - .wy-breadcrumbs li:not(.wy-breadcrumbs-aside)
      - .breadcrumbs li, .breadcrumb li
      - nav[aria-label*=breadcrumb i] a, .breadcrumbs a, .breadcrumb a
  title:
    firstOf: [{ css: 'main h1, article h1, [role=main] h1' }, { css: h1 }, { meta: 'og:title' }, { css: title }]
    # Sphinx and the Read the Docs theme end a heading with a permalink sign.
    transform: ['stripSuffix:¶', "stripSuffix:\uF0C1", trim]
  summary:
    firstOf: [{ meta: [description, 'og:description'] }, { css: 'article p, main p, [role=main] p' }]
    optional: true
  sections:
    kind: headingSections
    rootSelectors: [main, '[role=main]', article]
  apiSignature: { kind: mdnSignature }
  source:
    object: { provider: docsite, finalUrl: '{{url}}' }
